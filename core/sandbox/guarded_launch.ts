// Starts one command under `guard` or `deny_read`.
import type { Launch } from "../os/child.ts";
import { isWithin, parentOf, realEntryPath } from "../os/paths.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import { withGitConfig } from "./git_files.ts";
import { findingsIn, guardOf } from "./guard.ts";
import { holdPlaceholders, watchLinks } from "./placeholders.ts";
import type { Plan } from "./plan.ts";
import { secretValues } from "./secret_values.ts";
import { storedText } from "./substitutes.ts";

export async function confineGuarded(given: Launch, scope: Scope, plan: Plan, backend: Backend): Promise<Launch> {
  const findings = findingsIn(scope);
  // A branch that starts from a remote one would record that in git's config, and fail.
  const env = withGitConfig(given.env, "branch.autoSetupMerge", "false");
  const launch = scope.settings.guard ? { ...given, env, secrets: await secretValues(findings) } : given;
  const { protect, reserved, edited, unreadable, readable } = guardOf(scope, findings);
  // A command can write a repository's config, which must not lead hanzo to make a placeholder anywhere else.
  const isWritable = (path: string): boolean =>
    plan.writable.some((root) =>
      isWithin(root, path) && !plan.readOnly.some((it) => isWithin(root, it) && isWithin(it, path))
    );
  const isOwn = (path: string): boolean =>
    isWritable(path) && (parentOf(path) === scope.workspace || realEntryPath(path, "/") === path);
  const readOnly = protect.filter(isWritable);
  const guarded = { ...plan, readOnly: [...plan.readOnly, ...readOnly], unreadable, readable };
  if (!backend.mounts) return backend.confine(launch, guarded);

  const substitutes = new Map(plan.substitutes);
  for (const [path, text] of edited) substitutes.set(path, storedText(scope, text));
  const needed = new Map([...reserved].filter(([path]) => isOwn(path)));
  const clear = needed.size ? holdPlaceholders(scope, needed) : undefined;
  const restore = watchLinks(readOnly);
  const ended = (): string => {
    const restored = restore().map((path) => `hanzo: the guard protects the link ${path}, and has put it back.\n`);
    clear?.();
    return restored.join("") + (launch.ended?.() ?? "");
  };
  try {
    return { ...backend.confine(launch, { ...guarded, substitutes }), ended };
  } catch (error) {
    clear?.();
    throw error;
  }
}

/** The same launch, with the values to mask in its output. */
export async function masked(launch: Launch, scope: Scope): Promise<Launch> {
  return { ...launch, secrets: await secretValues(findingsIn(scope)) };
}
