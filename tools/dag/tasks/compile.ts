// Turning a project's tasks into a graph.
import { decodeDocument } from "../../../core/kit/files.ts";
import { childOf, type Environment, realPath, statIfPresent } from "../../../core/kit/system.ts";
import { Pace, type Scope, ToolError } from "../../../core/kit/tool.ts";
import { quote } from "../../shell/shellflow/rewrite.ts";
import { listOf, type Origin, type Plan, planOf } from "../plan.ts";
import type { StepObject } from "../schema.ts";
import { type Path, referencesIn, withRenamed } from "../values.ts";
import type { Catalogue, Declared } from "./catalogue.ts";
import { filesFor, mistakeIn, type TaskFile } from "./files.ts";
import { taskName } from "./names.ts";

export interface CompileOptions {
  scope: Scope;
  /** The tasks that get `args`. */
  named: ReadonlySet<Declared>;
  args: readonly string[];
  /** Laid over every task's own. */
  env?: Environment;
  /** The `-f` that a rerun needs. */
  file?: string;
  warnings: string[];
}

type Settings = Pick<Origin, "path" | "variables">;

const MAX_ENV_FILE_BYTES = 1024 * 1024;

/** Every task of the project, checked. The plan's tasks are in the catalogue's order. */
export async function compile(catalogue: Catalogue, options: CompileOptions): Promise<Plan> {
  const settings = new Map<TaskFile | undefined, Settings>([[undefined, { path: [], variables: {} }]]);
  for (const file of catalogue.files.all) {
    settings.set(file, await settingsOf(file, settings.get(file.includer)!, options));
  }
  const commands: StepObject[] = [];
  const pace = new Pace();
  for (const task of catalogue.all) {
    commands.push(await located(task, () => stepOf(catalogue, task, settings.get(task.file)!, options)));
    if (pace.due) await pace.rest();
  }
  try {
    return await planOf({ commands, parallel: true });
  } catch (error) {
    const [, index, ...path] = (error instanceof ToolError && error.data?.path || []) as Path;
    if (typeof index !== "number") throw error;
    const { file, path: place } = catalogue.all[index];
    const { code, message } = error as ToolError;
    throw await mistakeIn(
      file,
      [...place, ...path],
      message.replace("These steps", "These tasks"),
      code === "dag_cycle" ? code : undefined,
    );
  }
}

async function located<T>({ file }: Declared, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ToolError) || !error.data?.path) throw error;
    throw await mistakeIn(file, error.data.path as Path, error.message);
  }
}

async function stepOf(
  catalogue: Catalogue,
  task: Declared,
  settings: Settings,
  options: CompileOptions,
): Promise<StepObject & { origin: Origin }> {
  const { file, spec: { description: _, pass_env, runtime_inputs, interactive = false, ...spec } } = task;
  const find = async (text: string, path: Path): Promise<Declared[]> => {
    // An inner step knows its fellows by their ids.
    for (let { outer } = task; outer; outer = outer.outer) {
      const fellow = outer.inner.find(({ spec }) => spec.id === text);
      if (fellow) return [fellow];
    }
    const found = await catalogue.find(text, file.folder);
    // A pattern leaves out the task that it is written in.
    if (found.length) return /[*?{]/.test(text) ? found.filter((it) => it.file !== file || it.key !== task.key) : found;
    throw new ToolError("invalid_input", catalogue.unknown(text, file.folder), { data: { path } });
  };
  const after = new Set(task.inner);
  let top = task;
  for (let it: Declared | undefined = task; it; top = it, it = it.outer) {
    if (it.previous) after.add(it.previous);
    for (const [index, text] of listOf(it.spec.after).entries()) {
      for (const other of await find(text, [...it.path, "after", index])) after.add(other);
    }
  }
  const ids = new Map<string, string>();
  for (
    const { $from, path } of (["env", "input"] as const).flatMap((key) => referencesIn(spec[key], [...task.path, key]))
  ) {
    const [first, second] = await find($from, path);
    if (!first || second) throw new ToolError("invalid_input", `"${$from}" must name one task.`, { data: { path } });
    ids.set($from, first.id);
  }
  const renamed = <T>(value: T): T => ids.size ? withRenamed(value, (id) => ids.get(id)!) as T : value;
  const args = options.named.has(top) || options.named.has(task) ? options.args : [];
  const words = [...options.file ? ["-f", options.file] : [], task.id, ...args.length ? ["--", ...args] : []];
  const cwd = spec.cwd === undefined ? file.folder : realPath(spec.cwd, file.folder);
  return {
    ...spec,
    id: task.id,
    after: [...after].map(({ id }) => id),
    cwd,
    env: renamed(options.env && !spec.tool ? { ...spec.env, ...options.env } : spec.env),
    input: renamed(spec.input),
    origin: {
      ...settings,
      name: taskName(catalogue.files.all[0].folder, file.folder, task.name),
      args,
      pass_env: listOf(pass_env),
      runtime_inputs: listOf(runtime_inputs),
      interactive,
      rerun: ["hanzo", "run", ...words.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))].join(" "),
    },
  };
}

/** A file's `path` and `env_files` come on top of those of the file that includes it. */
async function settingsOf(
  { folder, value }: TaskFile,
  outer: Settings,
  { scope, warnings }: CompileOptions,
): Promise<Settings> {
  const variables = { ...outer.variables };
  for (const name of listOf(value.env_files)) {
    const path = name.startsWith("/") || name.startsWith("~/") ? name : childOf(folder, name);
    // A person's own commands may be kept from secrets too, and then a task file cannot fetch them.
    const files = filesFor(
      scope.settings.guard || scope.settings.sandbox_policy.deny_read ? { ...scope, driver: "model" } : scope,
    );
    const isOpen = files.scope.permissions.isPathAllowed(path);
    if (!statIfPresent(realPath(path, "/")) && (isOpen || !name.match(/^[/~]|\.\./))) continue;
    if (!isOpen) {
      warnings.push(`The variables of ${name} are left out, since the policy does not let it be read.`);
      continue;
    }
    const text = decodeDocument(files.readBytes(path, MAX_ENV_FILE_BYTES), name);
    Object.assign(variables, (await import("./dotenv.ts")).parse(text));
  }
  return { variables, path: [...listOf(value.path).map((it) => realPath(it, folder)), ...outer.path] };
}
