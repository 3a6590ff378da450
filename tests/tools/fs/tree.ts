import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Every entry below a folder, with its mode and bytes, so that two states can be compared whole. */
export function snapshot(folder: string, below = ""): Record<string, string> {
  return Object.fromEntries(
    readdirSync(folder + below).flatMap((name) => {
      const path = `${folder}${below}/${name}`;
      const info = lstatSync(path);
      const body = info.isSymbolicLink() ? readlinkSync(path) : info.isFile() ? readFileSync(path, "latin1") : "";
      const inside = info.isDirectory() ? Object.entries(snapshot(folder, `${below}/${name}`)) : [];
      return [[`${below}/${name}`.slice(1), `${info.mode.toString(8)} ${body}`], ...inside];
    }),
  );
}

/** One byte for each character. */
export function latin1(text: string) {
  return Uint8Array.from(text, (character) => character.charCodeAt(0));
}

/** The folder of the only journal in a home. */
export function journalOf({ home }: { home: string }) {
  return `${home}/undo/${readdirSync(`${home}/undo`)[0]}`;
}
