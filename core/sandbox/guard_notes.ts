// What the guard says where a program may report success although the guard has changed its result.
import { listed } from "../base/words.ts";
import type { Launch } from "../os/child.ts";
import { childOf, isWithin, lstatIfPresent, relativeWithin } from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import { reservedNames } from "./guarded_names.ts";
import { isVacant } from "./placeholders.ts";

const SCAFFOLDS = /\b(clone|create|degit|new)\b|\b(npm|pnpm|yarn|bun) init\b/;
/** The files that have been named in this process. */
const named = new Set<string>();

/** After a checkout that moved these paths on in the index alone. */
export function explainBehind(root: string, paths: readonly string[], edited: readonly string[]): string {
  if (!paths.length) return "";
  const care = edited.length ? ` ${listed(edited)} may also hold their own work, which they must merge by hand.` : "";
  return `hanzo: the guard kept git from updating ${
    listed(paths)
  } in ${root}. Guarded commits leave that alone, but the ` +
    "user's own git shows it as changed. After `git diff`, they can run `git restore`, or `rm` for what git dropped." +
    `${care} \`escalate\` asks them.\n`;
}

/** After git was made to take these changed files for unchanged. */
export function explainPassedOver(paths: readonly string[]): string {
  if (!paths.length) return "";
  return `hanzo: the guard made git pass over ${
    listed(paths)
  }. That differs from git's index, and was neither reset, ` +
    "stashed nor committed. `escalate` asks the user for one run outside the sandbox.\n";
}

/** Scaffolding wants an empty folder, and some of it gives up with exit code 0. Call the result once it has ended. */
export function explainScaffold({ args }: Launch, { workspace }: Scope): () => string {
  const isEmpty = (): boolean =>
    new StateFolder(workspace).list().every((name) =>
      /^\.(git|hanzo)$/.test(name) || isVacant(childOf(workspace, name))
    );
  const wasEmpty = SCAFFOLDS.test(args.join(" ")) && isEmpty();
  return () =>
    wasEmpty && isEmpty()
      ? "hanzo: the workspace is still empty. The guard's placeholders make it look occupied, so a clone or a template " +
        "cannot go into it. Use a subfolder, or `escalate` asks the user for one run outside the sandbox.\n"
      : "";
}

/** A committed dotenv file is an input of the build, and libraries pass over one that they cannot read. */
export function explainHiddenSources({ args }: Launch, { workspace }: Scope, paths: readonly string[]): string {
  // Plain git needs none of them, and the notice is given only once.
  const isGit = args.some((it) => /^git\s/.test(it));
  const fresh = isGit ? [] : [...new Set(paths)].filter((path) => isWithin(workspace, path) && !named.has(path));
  if (!fresh.length) return "";
  for (const path of fresh) named.add(path);
  const names = listed(fresh.map((path) => relativeWithin(workspace, path)));
  return `hanzo: the guard hides ${names}, which git tracks. A build or ` +
    "a test runs without those values, and may not say so. The user can list them in sandbox_policy.allow_read.\n";
}

/** A command outside the sandbox meets the placeholders of those inside it. */
export function explainPlaceholders({ args }: Launch, { workspace }: Scope): string {
  const name = [...reservedNames().keys()].find((name) => {
    const path = childOf(workspace, name);
    return /^\.envrc$|\.jsonc?$/.test(name) && args.some((it) => it.includes(name)) &&
      lstatIfPresent(path)?.isDirectory &&
      isVacant(path);
  });
  return name
    ? `hanzo: the guard holds ${name} with an empty folder while its jobs and language servers run. ` +
      `\`rmdir ${name}\` frees the name, for them too.\n`
    : "";
}
