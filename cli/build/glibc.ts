// Deno has no build for musl, so that target carries glibc's loader and the libraries that Deno needs.
import { existsSync } from "node:fs";
import { basename } from "node:path";

export const LOADER = "ld-linux-x86-64.so.2";

const LICENCE_FILES = [
  "/usr/share/doc/libc6/copyright",
  "/usr/share/common-licenses/LGPL-2.1",
  "/usr/share/doc/libgcc-s1/copyright",
  "/usr/share/common-licenses/GPL-3",
];

/** This machine's own files, by the names that Deno asks for. */
export function glibcFiles(): Map<string, string> {
  if (Deno.build.target !== "x86_64-unknown-linux-gnu" || !LICENCE_FILES.every(existsSync)) {
    throw new Error("Build linux-x64-musl on Debian or Ubuntu for x64, which supply its glibc and the licences.");
  }
  const paths = printed("ldd", [Deno.execPath()]).match(/\/\S+(?= \(0x)/g) ?? [];
  const files = new Map(paths.map((path) => [basename(path), path]));
  if (!files.has(LOADER)) throw new Error(`ldd does not list ${LOADER} for Deno.`);
  return files;
}

export function glibcNotice(): string {
  const sources = printed("dpkg-query", [
    "-W",
    "-f=${source:Package} ${source:Version}\n",
    "libc6:amd64",
    "libgcc-s1:amd64",
  ]);
  return [
    "The GNU C Library (LGPL-2.1-or-later) and libgcc (GPL-3.0-or-later with the GCC Runtime Library Exception)",
    "They are unchanged shared libraries, unpacked beside Deno. Source: these source packages of the distribution " +
    `that built this file (${/^PRETTY_NAME="(.*)"/m.exec(Deno.readTextFileSync("/etc/os-release"))?.[1]}):`,
    sources.trim(),
    ...LICENCE_FILES.map((file) => Deno.readTextFileSync(file).trim()),
  ].join("\n\n");
}

function printed(program: string, args: string[]): string {
  return new TextDecoder().decode(new Deno.Command(program, { args }).outputSync().stdout);
}
