// The tasks that some task files declare, and the names that lead to them.
import { didYouMean } from "../../../core/kit/nearest.ts";
import { ToolError } from "../../../core/kit/tool.ts";
import type { Step } from "../schema.ts";
import type { Path } from "../values.ts";
import { mistakeIn, type TaskFile, type TaskFiles } from "./files.ts";
import { followPath, relativePath, taskName } from "./names.ts";
import type { TaskObject } from "./schema.ts";

/** One task: a key of `tasks`, a member of its matrix, or one of its inner steps. */
export interface Declared {
  /** As seen from the nearest file. */
  id: string;
  /** Within its own file. */
  name: string;
  /** The key of `tasks` that it comes from. */
  key: string;
  file: TaskFile;
  path: Path;
  spec: Omit<TaskObject, "parallel" | "serial" | "matrix">;
  /** The task whose step it is. Such a one is not listed, and no pattern finds it. */
  outer?: Declared;
  /** Its inner steps. */
  inner: Declared[];
  /** The step before it in a `serial`. */
  previous?: Declared;
}

const MAX_TASKS = 20_000;
const MAX_MATRIX = 256;
const MAX_DEPTH = 32;
/** What a task passes on to its inner steps. */
const INHERITED = [
  "shell",
  "deadline",
  "retries",
  "allow_failure",
  "env_inputs",
  "pass_env",
  "secrets",
  "runtime_inputs",
  "interactive",
] as const;

type Problem = [path: Path, message: string];

export class Catalogue {
  readonly all: Declared[] = [];
  /** By folder, and then by name. A matrix's name stands for its members. */
  readonly #named = new Map<string, Map<string, Declared[]>>();
  #compile?: (glob: string) => (text: string) => boolean;

  private constructor(readonly files: TaskFiles) {}

  static async of(files: TaskFiles): Promise<Catalogue> {
    const catalogue = new Catalogue(files);
    for (const file of files.all) {
      if (!catalogue.#named.has(file.folder)) catalogue.#named.set(file.folder, new Map());
      for (const [key, value] of Object.entries(file.value.tasks ?? {})) {
        const problem = catalogue.#declare(file, key, typeof value === "string" ? { run: value } : value);
        if (problem) throw await mistakeIn(file, ["tasks", key, ...problem[0]], problem[1]);
      }
    }
    return catalogue;
  }

  get listed(): Declared[] {
    return this.all.filter(({ outer }) => !outer);
  }

  /** The tasks that a name or a pattern means to someone in this folder. A name may itself hold a colon. */
  async find(text: string, from: string): Promise<Declared[]> {
    const readings = [[".", text]];
    for (let at = text.indexOf(":"); at !== -1; at = text.indexOf(":", at + 1)) {
      readings.push([text.slice(0, at), text.slice(at + 1)]);
    }
    for (const [folder, name] of readings) {
      const found = this.#named.get(followPath(from, folder))?.get(name);
      if (found) return found;
    }
    if (!/[*?{]/.test(text)) return [];
    const found = new Set<Declared>();
    for (const [folder, name] of readings) {
      const [inFolder, isNamed] = [await this.#folderMatcher(from, folder), await this.#matcher(name)];
      for (const [path, tasks] of this.#named) {
        for (const [it, members] of inFolder(path) ? tasks : []) {
          if (isNamed(it)) { for (const member of members) if (!member.outer) found.add(member); }
        }
      }
    }
    return this.all.filter((it) => found.has(it));
  }

  /** What to say of a name that leads to no task. */
  unknown(text: string, from: string): string {
    if (/[*?{]/.test(text)) return `No task matches "${text}".`;
    const names = new Map(
      this.listed.flatMap(({ file, name, key }) => [key, name].map((it) => [taskName(from, file.folder, it), it])),
    );
    const elsewhere = [...names].find(([, name]) => name === text)?.[0];
    return `No task is named "${text}"${
      didYouMean(text, names.keys()) || (elsewhere ? ` (did you mean "${elsewhere}"?)` : "")
    }.`;
  }

  #declare(file: TaskFile, key: string, { matrix = {}, ...spec }: TaskObject): Problem | undefined {
    if (spec.id !== undefined && spec.id !== key) return [["id"], `A task's id is its name, which is "${key}".`];
    if (Object.values(matrix).reduce((count, values) => count * values.length, 1) > MAX_MATRIX) {
      return [["matrix"], `A matrix may have at most ${MAX_MATRIX} members.`];
    }
    const combinations = Object.entries(matrix).reduce<[string, string][][]>(
      (all, [name, values]) =>
        all.flatMap((pairs) => [...new Set(values)].map((value) => [...pairs, [name, value] as [string, string]])),
      [[]],
    );
    const members: Declared[] = [];
    for (const pairs of combinations) {
      const name = pairs.length ? `${key}[${pairs.map((pair) => pair.join("=")).join(",")}]` : key;
      const values = Object.fromEntries(pairs);
      const own = pairs.length ? { ...spec, env: { ...spec.env, ...values } } : spec;
      const problem = this.#add({ file, key, name, path: ["tasks", key] }, own, values, 0);
      if (problem) return problem;
      members.push(this.#named.get(file.folder)!.get(name)![0]);
    }
    this.#named.get(file.folder)!.set(key, members);
  }

  #add(
    place: Pick<Declared, "file" | "key" | "name" | "path" | "outer" | "previous">,
    { parallel, serial, ...spec }: Omit<TaskObject, "matrix">,
    values: Record<string, string>,
    depth: number,
  ): Problem | undefined {
    const { file, name, path } = place;
    const here = (key: string): Path => [...path.slice(2), key];
    const named = this.#named.get(file.folder)!;
    const forms = Object.entries({ run: spec.run, tool: spec.tool, parallel, serial }).flatMap(([form, it]) =>
      it ? [form] : []
    );
    const steps = parallel ?? serial;
    if (forms.length > 1) {
      return [
        here(forms[1]),
        `A task takes one of run, tool, parallel and serial. This one has ${forms.join(" and ")}.`,
      ];
    }
    if (forms.length === 0 && spec.after === undefined) {
      return [here(""), "A task needs run, or after to stand for other tasks."];
    }
    const idle = (["inputs", "outputs", "finally", "ready", "input"] as const).find((key) => spec[key] !== undefined);
    if (idle && !(spec.run ?? spec.tool)) {
      return [here(idle), `"${idle}" goes with run or tool. A script can have several lines.`];
    }
    if (spec.interactive && spec.ready !== undefined) {
      return [here("interactive"), "A service shares the terminal: drop ready or interactive."];
    }
    if (named.has(name)) return [here("id"), `Two tasks are named "${name}".`];
    if (depth > MAX_DEPTH) return [here(""), `Steps may nest at most ${MAX_DEPTH} deep.`];
    if (this.all.length >= MAX_TASKS) return [here(""), `A project may have at most ${MAX_TASKS} tasks.`];

    const task: Declared = {
      ...place,
      id: taskName(this.files.nearest.folder, file.folder, name),
      spec: withValues(spec, values),
      inner: [],
    };
    this.all.push(task);
    named.set(name, [task]);
    place.outer?.inner.push(task);
    for (const [index, step] of steps?.entries() ?? []) {
      const own = asObject(step);
      const inherited = Object.fromEntries(
        INHERITED.flatMap((key) => spec[key] === undefined ? [] : [[key, spec[key]]]),
      );
      const cwd = own.cwd && spec.cwd && !/^(\/|~(\/|$))/.test(own.cwd)
        ? `${spec.cwd}/${own.cwd}`
        : own.cwd ?? spec.cwd;
      const at = [...path, ...path.length > 2 && Array.isArray(valueAt(file, path)) ? [] : [forms[0]], index];
      const inner = {
        ...place,
        name: `${name}.${own.id ?? index + 1}`,
        path: at,
        outer: task,
        previous: serial && task.inner.at(-1),
      };
      const problem = this.#add(
        inner,
        { ...inherited, ...own, cwd, ...own.tool ? { shell: own.shell } : { env: { ...spec.env, ...own.env } } },
        values,
        depth + 1,
      );
      if (problem) return problem;
    }
  }

  async #matcher(glob: string): Promise<(text: string) => boolean> {
    if (!/[*?{]/.test(glob)) return (text) => text === glob;
    if (glob === "*") return (text) => !text.includes("/");
    // In a name, brackets are those of a matrix.
    return (this.#compile ??= (await import("../../../core/kit/glob.ts")).globMatcher)(glob.replace(/[[\]]/g, "\\$&"));
  }

  async #folderMatcher(from: string, glob: string): Promise<(folder: string) => boolean> {
    const names = glob.split("/");
    const plain = names.findIndex((name) => /[*?{]/.test(name));
    const base = followPath(from, names.slice(0, plain === -1 ? undefined : plain).join("/"));
    if (plain === -1) return (folder) => folder === base;
    const rest = names.slice(plain).join("/");
    const matches = await this.#matcher(rest);
    return (folder) => {
      const path = relativePath(base, folder);
      return path === "" ? rest === "**" : !/^\.\.(\/|$)/.test(path) && matches(path);
    };
  }
}

/** The tasks that the words on a command line name. */
export async function namedTasks(catalogue: Catalogue, words: readonly string[]): Promise<Declared[]> {
  const { folder } = catalogue.files.nearest;
  const named = new Set<Declared>();
  for (const word of words) {
    const found = await catalogue.find(word, folder);
    if (found.length === 0) {
      throw new ToolError("invalid_input", `${catalogue.unknown(word, folder)} \`hanzo run --list\` shows the tasks.`);
    }
    for (const task of found) named.add(task);
  }
  return [...named];
}

function asObject(step: Step): Omit<TaskObject, "matrix"> {
  return typeof step === "string" ? { run: step } : Array.isArray(step) ? { parallel: step } : step;
}

function valueAt({ value }: TaskFile, path: Path): unknown {
  return path.reduce((holder: unknown, key) => (holder as Record<PropertyKey, unknown>)[key], value);
}

/** No shell reads these keys, so `${NAME}` in them is filled in from the matrix. */
function withValues(spec: Declared["spec"], values: Record<string, string>): Declared["spec"] {
  if (Object.keys(values).length === 0) return spec;
  const fill = (text: string): string =>
    text.replace(/\$\{([^}]+)\}/g, (whole, name) => Object.hasOwn(values, name) ? values[name] : whole);
  const filled = (["description", "cwd", "after", "inputs", "outputs"] as const).flatMap((key) => {
    const value = spec[key];
    return value === undefined ? [] : [[key, typeof value === "string" ? fill(value) : value.map(fill)]];
  });
  return { ...spec, ...Object.fromEntries(filled) };
}
