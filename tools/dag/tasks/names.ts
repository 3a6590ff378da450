// Paths between task files, and the names of tasks that they give.
import { childOf, parentOf } from "../../../core/kit/system.ts";

/** The way from one real folder to a real path. It is empty for the folder itself. */
export function relativePath(from: string, to: string): string {
  const [up, down] = [from, to].map((path) => path.split("/").filter(Boolean));
  let shared = 0;
  while (shared < up.length && up[shared] === down[shared]) shared++;
  return [...up.slice(shared).map(() => ".."), ...down.slice(shared)].join("/");
}

/** Follows a path by its text, as a name's folder is read. */
export function followPath(from: string, path: string): string {
  const step = (folder: string, name: string): string =>
    name === ".." ? parentOf(folder) : name === "" || name === "." ? folder : childOf(folder, name);
  return path.split("/").reduce(step, path.startsWith("/") ? "/" : from);
}

/** What a task is called by someone in the folder `from`. */
export function taskName(from: string, folder: string, name: string): string {
  return from === folder ? name : `${relativePath(from, folder)}:${name}`;
}
