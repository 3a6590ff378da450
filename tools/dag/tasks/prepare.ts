import { withHiddenPaths } from "../../../core/kit/policy.ts";
import { type StateFolder, userEnvironment } from "../../../core/kit/system.ts";
import { type Scope, ToolError } from "../../../core/kit/tool.ts";
import { remoteOf } from "../cache/remote_settings.ts";
import { type Plan, prerequisitesOf, type Task } from "../plan.ts";
import type { RunInput } from "../run.ts";
import { secretsOf } from "../variables.ts";
import { Catalogue, type Declared, namedTasks } from "./catalogue.ts";
import { compile } from "./compile.ts";
import { readTaskFiles, stateOf } from "./files.ts";
import { taskName } from "./names.ts";
import { sharedOutputs } from "./overlap.ts";
import { type Needs, planWith, readLastRun, shareOf, withoutGroups } from "./select.ts";

/** All that can be known of a run before anything starts. */
export interface Prepared {
  catalogue: Catalogue;
  /** The folder of the top file. */
  root: string;
  state: StateFolder;
  /** The tasks that were asked for. It is missing when they are only to be listed. */
  wanted?: Task[];
  /** Those, and all that they need. */
  plan: Plan;
  needs: Needs;
  secrets: string[];
  warnings: string[];
}

export async function prepare(input: RunInput, given: Scope): Promise<Prepared> {
  const scope = await withHiddenPaths(given);
  const start = input.cwd === undefined ? scope.workspace : scope.permissions.resolve(input.cwd);
  const catalogue = await Catalogue.of(await readTaskFiles(scope, start, input.file));
  const root = catalogue.files.all[0].folder;
  const state = stateOf(scope.home, root);
  const { named, withArgs, args } = await chosen(catalogue, input, state);
  const warnings: string[] = [];
  const whole = await compile(catalogue, {
    scope,
    named: new Set(withArgs),
    args,
    env: input.env,
    file: input.file,
    warnings,
  });
  const needs = await prerequisitesOf(whole);
  const byId = new Map(whole.tasks.map((task) => [task.id, task]));
  let wanted = named?.map(({ id }) => byId.get(id)!);
  if (input.args?.length && !withArgs.some(({ spec, inner }) => spec.run ?? inner.length)) {
    throw new ToolError("invalid_input", "The words after -- go to the script of a named task, and none has one.");
  }
  if (wanted && input.shard !== undefined) wanted = shareOf(withoutGroups(wanted, needs), input.shard);
  const { token, signingKey } = remoteOf({ scope }) ?? {};
  const secret = whole.tasks.filter((task) => task.secrets);
  const environment = secret.length ? userEnvironment() : {};
  const secrets = secret.flatMap((task) => secretsOf(task, environment, task.origin!.variables, task.env ?? {}));
  // A short one would mask ordinary words.
  secrets.push(...[token, signingKey].filter((it): it is string => it !== undefined && it.length >= 8));
  const plan = planWith(whole, wanted ?? [], needs);
  warnings.push(...sharedOutputs(plan, needs));
  return { catalogue, root, state, wanted, plan, needs, secrets, warnings };
}

async function chosen(
  catalogue: Catalogue,
  { tasks = [], args = [], list, failed }: RunInput,
  state: StateFolder,
): Promise<{ named?: Declared[]; withArgs: Declared[]; args: readonly string[] }> {
  if (list) return { withArgs: [], args };
  if (failed) {
    const last = readLastRun(state);
    if (!last) {
      throw new ToolError(
        "invalid_input",
        "No run of these tasks is on record, so none has failed. Name the tasks to run.",
      );
    }
    const among = (names: string[]): Declared[] =>
      catalogue.all.filter(({ file, name }) =>
        names.includes(taskName(catalogue.files.all[0].folder, file.folder, name))
      );
    const only = tasks.length ? await namedTasks(catalogue, tasks) : undefined;
    const named = among(last.failed).filter((task) => only?.includes(task) ?? true);
    return args.length
      ? { named, withArgs: only ?? named, args }
      : { named, withArgs: among(last.with_args), args: last.args };
  }
  const named = tasks.length
    ? await namedTasks(catalogue, tasks)
    : await catalogue.find("default", catalogue.files.nearest.folder);
  return { named: named.length ? named : undefined, withArgs: named, args };
}
