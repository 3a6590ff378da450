// Inputs of any size, shaped like what people have.
import { proseSource } from "../prose.ts";
import type { Stage } from "./stage.ts";

export const MB = 1024 * 1024;
export const GB = 1024 * MB;
export const x = (count: number) => "x".repeat(count);
export const prose = proseSource();

export function many<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** About 50 bytes a line. */
export const lines = (count: number) =>
  many(count, (at) => `export const value${at} = compute("text", ${at});\n`).join("");

export const functions = (count: number) =>
  many(count, (at) => `export function step${at}(a: number) {\n  return compute(a, ${at});\n}\n`).join("");

/** About 200 bytes a section. */
export const page = (sections: number) =>
  `<!doctype html><title>Page</title>${
    many(sections, (at) => `<h2>Part ${at}</h2><p>${prose(20)} <a href="/other/${at}">more</a> <b>bold</b></p>`).join(
      "\n",
    )
  }`;

export const table = (rows: number) =>
  `<table><tr><th>A<th>B<th>C${many(rows, (at) => `<tr><td>${at}<td>${prose(3)}<td>${prose(3)}`).join("")}</table>`;

const PRINTED = many(20, () => `${prose(8)}\n`);

export const notebook = (cells: number) =>
  JSON.stringify(
    {
      cells: many(cells, (at) => ({
        cell_type: "code",
        execution_count: at + 1,
        id: `cell-${at + 1}`,
        metadata: {},
        outputs: [{ name: "stdout", output_type: "stream", text: PRINTED }],
        source: [`print(${at})`],
      })),
      metadata: {},
      nbformat: 4,
      nbformat_minor: 5,
    },
    null,
    1,
  );

export const memories = (count: number) =>
  JSON.stringify({ version: 1, memories: many(count, () => ({ content: prose(30), tags: ["a"] })) });

export const rows = (count: number) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) SELECT i, hex(i * 977) AS h FROM n`;

let made = 0;

/** A name that no earlier call has used. */
export const fresh = (ending = "") => `sample${++made}${ending}`;

/** Writes a new file, and returns its name. */
export function file({ project }: Stage, content: string | Uint8Array, ending = ".txt") {
  const name = fresh(ending);
  project.write(name, content);
  return name;
}

/** Writes a new folder of small source files, 50 to a subfolder, and returns its name. */
export function folder({ project }: Stage, files: number) {
  const name = fresh();
  for (let at = 0; at < files; at++) project.write(`${name}/part${Math.floor(at / 50)}/file${at}.ts`, functions(3));
  return name;
}

/** Exactly this many bytes of source. */
export const text = (bytes: number) => lines(1000).repeat(bytes / 40_000 + 1).slice(0, bytes);

/** Writes a new file of zeros that takes no space, and returns its name. */
export function sparse(stage: Stage, bytes: number, start = "") {
  const name = file(stage, start);
  Deno.truncateSync(stage.project.path(name), bytes);
  return name;
}

/** Makes the workspace a git repository with one commit. */
export async function repository({ project }: Stage) {
  const commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Start";
  await project.run(["-c", `git init -q && ${commit}`], {}, "/bin/sh");
}

const counts = new WeakMap<object, number>();

/** Makes things until there are this many. Those from the trial below a limit serve the one above it too. */
export async function upTo({ project }: Stage, count: number, make: (index: number) => unknown) {
  for (let at = counts.get(project) ?? 0; at < count; at++) await make(at);
  counts.set(project, count);
}

/** Adds files, or with `null` folders, to the folder `grown` until it has this many. It returns the folder's name. */
export function grown({ project }: Stage, count: number, content: string | null = "", ending = "") {
  const path = project.path("grown");
  Deno.mkdirSync(path, { recursive: true });
  for (let at = counts.get(project) ?? 0; at < count; at++) {
    if (content === null) Deno.mkdirSync(`${path}/${at}`);
    else Deno.writeTextFileSync(`${path}/${at}${ending}`, content);
  }
  counts.set(project, count);
  return "grown";
}

/** `wrap` around `core`, this many times. */
export const nested = <T>(depth: number, core: T, wrap: (inner: T) => T) =>
  many(depth, () => 0).reduce((inner) => wrap(inner), core);

/** A command that prints this many bytes, in lines. */
export const printing = (bytes: number) => `yes ${x(99)} | head -c ${bytes}`;
