// What the guard and `deny_read` mean for file tools.
import { isWithin, realEntryPath, realPath, relativeWithin } from "../os/paths.ts";
import type { Scope } from "../policy/scope.ts";
import { findingsIn, guardOf, type Hidden, hiddenPaths } from "../sandbox/guard.ts";
import { isProtectedName, PACKAGE_FOLDERS } from "../sandbox/guarded_names.ts";
import { expectChanges } from "../sandbox/newcomers.ts";
import { secretValues } from "../sandbox/secret_values.ts";

const HIDDEN = "is hidden by the guard or by sandbox_policy.deny_read. The user can change those, or set allow_read.";
const PROTECTED = "later runs outside the sandbox, so the guard lets a call change it only by name, with approval. " +
  "Use edit or write on that one file.";

const learnt = new WeakSet<Scope["settings"]>();

/** Tells the log of the environment's secrets, which any call's input may hold. */
export async function learnSecrets({ settings }: Scope): Promise<void> {
  if (!settings.guard || learnt.has(settings)) return;
  learnt.add(settings);
  await secretValues([]);
}

/** The rules for one call. They look at the disk only once they are asked. */
export class FileGuard {
  #hidden?: Hidden;
  #protected?: string[];

  constructor(readonly scope: Scope) {}

  /** Those of these paths that cannot be changed without asking. */
  needingApproval(paths: readonly string[] = []): string[] {
    return paths.filter((path) => this.#spellings(path).some((real) => this.#isProtected(real)));
  }

  /** The scope whose file tools keep to the rules, but for the paths that a person is asked about. */
  granting(approved: readonly string[]): Scope {
    const open = approved.flatMap((path) => this.#spellings(path));
    const refuses = (real: string, use: string): string | undefined => {
      if (this.#isHidden(real)) return HIDDEN;
      if (use === "write" && this.#isProtected(real) && !open.some((it) => isWithin(it, real))) return PROTECTED;
    };
    return { ...this.scope, permissions: this.scope.permissions.refusing(refuses) };
  }

  /** Keeps a command that runs meanwhile from being blamed for changes that a person has approved. */
  expect(approved: readonly string[]): void {
    expectChanges(approved.flatMap((path) => this.#spellings(path)));
  }

  #spellings(path: string): string[] {
    return [realEntryPath(path, this.scope.workspace), realPath(path, this.scope.workspace)];
  }

  /** Deny patterns already keep their own names from file tools, but not what else leads to those files. */
  #hiddenPaths(): Hidden {
    // A search of the whole project would cost each of a person's commands more than its work.
    const findings = this.scope.driver === "model" ? findingsIn(this.scope) : [];
    const denied = new Set(findings.filter(({ kind }) => kind === "denied").map(({ path }) => path));
    const hidden = hiddenPaths(this.scope, findings);
    return { ...hidden, unreadable: hidden.unreadable.filter((path) => !denied.has(path)) };
  }

  #isHidden(real: string): boolean {
    const { unreadable, readable } = this.#hidden ??= this.#hiddenPaths();
    const deepest = (paths: readonly string[]): number =>
      Math.max(0, ...paths.filter((it) => isWithin(it, real)).map((it) => it.length));
    const depth = deepest(unreadable);
    return depth > 0 && depth >= deepest([...readable, this.scope.workspace]);
  }

  #isProtected(real: string): boolean {
    const { settings, permissions } = this.scope;
    if (!settings.guard) return false;
    const root = [this.scope.workspace, ...permissions.allowedPaths].find((it) => isWithin(it, real)) ?? "/";
    const names = relativeWithin(root, real).split("/");
    if (names.some(isProtectedName) && !names.some((name) => PACKAGE_FOLDERS.includes(name))) return true;
    return (this.#protected ??= guardOf(this.scope).protect).some((path) => isWithin(path, real));
  }
}
