import type { Files } from "./files.ts";

/** The path, or else the first of `name-2.ext`, `name-3.ext` and so on, at which there is nothing yet. */
export function freeName(files: Files, path: string): string {
  for (let count = 1;; count++) {
    const candidate = count === 1 ? path : path.replace(/(?<=[^/])(\.[^./]+)?$/, `-${count}$&`);
    if (!files.stat(candidate)) return candidate;
  }
}
