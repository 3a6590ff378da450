// Starts one command under `guard` or `deny_read`.
import type { Services } from "../base/service.ts";
import type { Launch } from "../os/child.ts";
import { isWithin, parentOf, realEntryPath, relativeWithin } from "../os/paths.ts";
import type { CleanUp } from "../os/watchdog.ts";
import { DenyPatterns } from "../policy/deny_patterns.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import { Enclosure, type Project } from "./enclosure.ts";
import { withGitConfig } from "./git_files.ts";
import { GitView } from "./git_view.ts";
import { findingsIn, guardOf } from "./guard.ts";
import { explainHiddenSources, explainPlaceholders, explainScaffold } from "./guard_notes.ts";
import { expectAnything, Newcomers } from "./newcomers.ts";
import { holdPlaceholders } from "./placeholders.ts";
import type { Plan } from "./plan.ts";
import { secretValues } from "./secret_values.ts";
import { storedText } from "./substitutes.ts";
import { Upkeep } from "./upkeep.ts";

type Ending = NonNullable<Launch["ended"]>;

export async function confineGuarded(
  given: Launch,
  scope: Scope,
  plan: Plan,
  backend: Backend,
  runtime?: Services,
): Promise<Launch> {
  const findings = findingsIn(scope);
  // A branch that starts from a remote one would record that in git's config, and fail.
  const env = withGitConfig(given.env, "branch.autoSetupMerge", "false");
  const launch = scope.settings.guard ? { ...given, env, secrets: await secretValues(findings) } : given;
  const guard = guardOf(scope, findings);
  const { protect, reserved, edited, unreadable, readable } = guard;
  // A command can write a repository's config, which must not lead hanzo to make a placeholder anywhere else.
  const isWritable = (path: string): boolean =>
    plan.writable.some((root) =>
      isWithin(root, path) && !plan.readOnly.some((it) => isWithin(root, it) && isWithin(it, path))
    );
  const isOwn = (path: string): boolean =>
    isWritable(path) && (parentOf(path) === scope.workspace || realEntryPath(path, "/") === path);
  const substitutes = new Map(plan.substitutes);
  const readOnly = [...plan.readOnly, ...protect.filter(isWritable)];
  const marker = `/dev/.hanzo-${Deno.pid}-${Math.random().toString(36).slice(2)}`;
  const guarded = { ...plan, readOnly, unreadable, readable: [...plan.readable, ...readable], substitutes, marker };
  const view = new GitView(launch, scope, guard, guarded, backend);
  const endings: Ending[] = [];
  /** These are done again once the last process that the command left behind has ended. */
  const lastEndings: Ending[] = [];
  try {
    if (backend.mounts) {
      for (const [path, text] of edited) substitutes.set(path, storedText(scope, text));
      const needed = new Map([...reserved].filter(([path]) => isOwn(path)));
      if (needed.size) {
        const explain = explainScaffold(launch, scope);
        const clear = holdPlaceholders(scope, needed, guard.repositories);
        endings.push(explain, clear);
        lastEndings.push(clear);
      }
      endings.push(() => view.close(guard.repositories.some(({ own }) => isWritable(own))));
      if (!plan.ignoresGit) await view.open(isWritable);
      endings.push(() => explainHiddenSources(launch, scope, view.hiddenSources));
    }
    const enclosure = backend.remount && runtime && new Enclosure(guarded, backend, projectOf(scope, launch, readable));
    const upkeep = enclosure && runtime.service("upkeep", () => new Upkeep());
    view.releaseEarly(() => enclosure?.isWithoutGit ?? true);
    let isOver = true;
    if (scope.settings.guard && scope.settings.sandbox_policy.mode !== "read-only") {
      const newcomers = new Newcomers(scope, guard, findings, isWritable, enclosure);
      endings.push(() => newcomers.check(isOver));
      lastEndings.push(() => newcomers.check(true));
    }
    if (upkeep) {
      upkeep.attend(enclosure);
      endings.push(() => {
        isOver = !enclosure.isOccupied;
        const leftover = { finish: () => notesOf(lastEndings), evicts: !!scope.settings.guard };
        return upkeep.commandEnded(enclosure, isOver ? undefined : leftover);
      });
    }
    const ended = async (): Promise<string> => await notesOf(endings) + (await launch.ended?.() ?? "");
    return {
      ...backend.confine({ ...launch, env: view.env, program: view.program }, guarded),
      ended,
      onNote: (listener) => view.listener = listener,
      cleanUp: cleanUpOf(scope),
    };
  } catch (error) {
    await notesOf(endings);
    throw error;
  }
}

function projectOf({ workspace, settings, permissions }: Scope, { cwd }: Launch, readable: readonly string[]): Project {
  const deny = new DenyPatterns(settings.guard ? permissions.denyPatterns : []);
  const isAllowed = (path: string): boolean => readable.some((it) => isWithin(it, path) && !isWithin(it, workspace));
  return {
    root: workspace,
    folders: [workspace, cwd],
    isDenied: (path) => {
      const name = relativeWithin(workspace, path);
      return !name.split("/").includes(".git") && deny.covers(name) && !isAllowed(path);
    },
  };
}

/** Runs each once, the last first. */
async function notesOf(endings: Ending[]): Promise<string> {
  let notes = "";
  for (const ending of endings.splice(0).reverse()) notes += await ending() ?? "";
  return notes;
}

function cleanUpOf({ home, workspace, settings: { guard, sandbox_policy } }: Scope): CleanUp {
  const config = { guard, sandbox_policy: { ...sandbox_policy, network_hosts: undefined } };
  return ["core/services/clear_guard.entry.ts", JSON.stringify({ home, workspace, config })];
}

/** The same launch for a run outside the sandbox, with the values to mask in its output. */
export async function masked(launch: Launch, scope: Scope): Promise<Launch> {
  const secrets = await secretValues(findingsIn(scope));
  const done = expectAnything();
  return { ...launch, secrets, ended: () => (done(), explainPlaceholders(launch, scope)) };
}
