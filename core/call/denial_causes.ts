// Which part of the sandbox a command ran into, as far as its words tell, and the setting that would allow it.
import { commandEnvironment, isToolchainName, userEnvironment, variable } from "../os/environment.ts";
import { isWithin, linksOnTheWay, nameOf, realPath, relativeWithin } from "../os/paths.ts";
import { needsSandbox } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";
import { workTreeOf } from "../sandbox/git_files.ts";
import { findingsIn, guardOf } from "../sandbox/guard.ts";
import { planFor } from "../sandbox/plan.ts";
import { dotenvVariables } from "../sandbox/secret_values.ts";
import { canWrite, unlessClosed } from "../sandbox/tool_folders.ts";

export interface Evidence {
  /** The text of its commands. */
  command: string;
  /** What it printed last. */
  lines: readonly string[];
  failed: boolean;
}

export interface Cause {
  /** The line that shows it. */
  line: string;
  /** A sentence for the cause, and one for the setting. */
  text: string;
}

const UNREADABLE =
  /permission denied|not permitted|no such file|not found|not exist|unable to|can(no|')t|\bE(ACCES|NOENT)\b/i;
const UNWRITABLE = /read-only file system|resource busy|is a directory|not permitted|\bE(ROFS|BUSY|ISDIR|PERM)\b/i;
const GIT_CONFIG = /could not (write|lock|commit) config file|update of config-file failed|could not (un)?set '/i;
const GIT_ADD = /can only add regular files|unsupported file type/;
const BUSY = /resource busy|\bEBUSY\b/i;
const NESTED_GIT = /cannot remove '.*[^.]\/\.git\//;
const HELD_IN_PLACE = "The guard holds a folder in place while it has a hidden or protected file, such as an .env, a " +
  ".vscode or a repository's hooks. The user can move or remove it themselves.";
const NESTED_IN_PLACE = "The guard held that repository's hooks and config in place. A second `rm -r` removes them.";
const NOT_CLEANED = /^warning: failed to remove .*resource busy/i;
const CLEANED_AROUND =
  "The guard holds its placeholders, and hidden and protected files, in place. git has removed the rest.";
const GIT_OVERWRITE = /local changes to the following files would be overwritten/;
const SSH_LOGIN =
  /permission denied \(publickey|could not open a connection to your authentication agent|error connecting to agent/i;
const SSH_SIGNING = /couldn't (get agent socket|find key in agent|load public key)|no private key found|^Load key /i;
const GPG = /gpg failed to sign|can't connect to the (gpg-)?agent|no gpg-agent running/i;
const SIGNAL = /\bp?kill(all)?\b.*not permitted/i;
const WRONG_OWNER = /another account can change|bad owner|owned by (uid )?(65534|nobody)|must be owned by/i;
const PNPM_STORE = /ERR_PNPM_UNEXPECTED_STORE/;
const READ_ONLY = /read-only file system|\bEROFS\b/i;
/** Node's recursive `mkdir` reports a read-only file system so. */
const NOT_MADE = /ENOENT: no such file or directory, mkdir '(\/[^']+)'/;
const GIT_LOCKED = /Unable to create '(\/.*?\/\.git)\/[^']*\.lock': Read-only/;
const NO_ROUTE =
  /could(n't| not) resolve|network is unreachable|name resolution|\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b/i;
const UNSET = /missing|not (set|defined|found)|must be set|unset|unbound|required|KeyError/i;
const LACKING = /missing|not |n't |unset|unbound|required|undefined|invalid|empty|error/i;
const NO_LOGIN = /unable to locate credentials|gh auth login|\b(ENEEDAUTH|E401)\b|could not read Username/i;
const NOT_TRUSTED = /\bPKIX\b|certificate|\b40[137]\b|unauthorized|no matching distribution|could not transfer/i;
const NO_VALUE = /'undefined'|\b(received|got) undefined|\bNoneType\b/i;
const MAX_WORDS = 30;
const NEAR = 4;
/** The hidden files that have been put forward on slight evidence, which happens once. */
const suggested = new Set<string>();

export async function causeOf(scope: Scope, evidence: Evidence): Promise<Cause | undefined> {
  return (needsSandbox(scope.settings) ? await guardCause(scope, evidence) : undefined) ?? knownCause(scope, evidence);
}

function knownCause(scope: Scope, { command, lines, failed }: Evidence): Cause | undefined {
  const { guard, inherit_environment, pass_env, sandbox_policy: { mode, allow_git_writes } } = scope.settings;
  const passed = commandEnvironment(pass_env);
  const withheld = inherit_environment ? [] : Object.keys(userEnvironment()).filter((name) => !(name in passed));
  const proxies = withheld.filter((name) => /^https?_proxy$/i.test(name));
  const settings = withheld.filter(isToolchainName);
  const lacksAgent = guard || withheld.includes("SSH_AUTH_SOCK");
  const agent = 'The user can let an SSH agent in with pass_env: ["SSH_AUTH_SOCK"].';
  const keys = guard ? "The guard hides SSH keys" : "The sandbox keeps commands from the user's SSH agent";
  const known: [RegExp | false, string][] = [
    [lacksAgent && SSH_SIGNING, `${keys}, which signing needs. ${agent}`],
    [
      proxies.length > 0 && !scope.settings.sandbox_policy.network_hosts && NO_ROUTE,
      `The sandbox withholds ${proxies.join(" and ")}, for the password in it. The user can name that in pass_env.`,
    ],
    [
      failed && settings.length > 0 && NOT_TRUSTED,
      `The sandbox withholds ${
        settings.join(" and ")
      }, for what looks like a password in it. The user can name that in pass_env.`,
    ],
    [lacksAgent && SSH_LOGIN, `${keys}, which is the likely cause. ${agent}`],
    [
      GPG,
      "The sandbox keeps commands from GnuPG's agent, which signing needs. The user can add the folders that " +
      `\`gpgconf --list-dirs homedir socketdir\` prints to sandbox_policy.writable_roots${
        guard ? " and allow_read" : ""
      }.`,
    ],
    [
      SIGNAL,
      "The sandbox keeps a command from signalling what it did not start. For a process that an earlier call " +
      "started, use ps with `kill`, or a command that begins with `kill PID`.",
    ],
    [
      failed && Deno.uid() !== 0 && scope.settings.sandbox_backend !== "landlock" && WRONG_OWNER,
      "In bubblewrap's sandbox, root's and other users' files seem to be nobody's. The user can set sandbox_backend " +
      'to "landlock", which cannot enforce the guard.',
    ],
    [
      PNPM_STORE,
      "The sandbox gives pnpm a store of its own. The user can add theirs to sandbox_policy.writable_roots.",
    ],
  ];
  for (const [pattern, text] of known) {
    const line = pattern && lines.find((it) => pattern.test(it));
    if (line) return { line, text };
  }
  for (const line of failed ? lines : []) {
    const name = UNSET.test(line) && line.match(/\b[A-Z][A-Z\d]*_[A-Z\d_]+\b/g)?.find((it) => withheld.includes(it));
    if (name) return { line, text: `The sandbox withholds the variable ${name}. The user can name it in pass_env.` };
    const git = mode !== "read-only" && allow_git_writes && GIT_LOCKED.exec(line)?.[1];
    const missing = folderNotMade(line, scope);
    if (missing) {
      const remedy = "The user can make that folder, and add it to sandbox_policy.writable_roots.";
      return { line, text: `The sandbox keeps commands from making ${missing}. ${remedy}` };
    }
    const folder = git || folderInHome(line, scope);
    if (folder) {
      return {
        line,
        text: `The sandbox keeps ${folder} read-only. The user can add it to sandbox_policy.writable_roots.`,
      };
    }
  }
  // It fails without a word where it cannot lock the index.
  const [top] = failed && /\bgit stash\b/.test(command) && mode !== "read-only" ? workTreeOf(scope.workspace) : [];
  if (top && !canWrite(planFor(scope), top)) {
    return {
      line: command,
      text: `The sandbox keeps ${top} read-only. The user can add it to sandbox_policy.writable_roots.`,
    };
  }
}

/** A tool's own folder that the line says could not be written. */
function folderInHome(line: string, { settings, home: own }: Scope): string | undefined {
  const home = variable("HOME");
  if (!home || settings.sandbox_policy.mode === "read-only" || !READ_ONLY.test(line)) return;
  // The workspace's cache has links to what the user has installed.
  const resolved = line.replace(
    /\/[^\s'":]*\/package-cache\/[^\s'":]*/g,
    (it) => unlessClosed(() => realPath(it, "/")) ?? it,
  );
  if (resolved.includes(own)) return;
  const name = new RegExp(`${RegExp.escape(home)}/((?:\\.(?:cache|config|local/\\w+)/|\\.)[\\w.-]+)/`).exec(resolved)
    ?.[1];
  return name && `~/${name}`;
}

function folderNotMade(line: string, scope: Scope): string | undefined {
  const path = NOT_MADE.exec(line)?.[1];
  if (!path || scope.settings.sandbox_policy.mode === "read-only" || canWrite(planFor(scope), path)) return;
  return shown(scope, path);
}

async function guardCause(scope: Scope, { command, lines, failed }: Evidence): Promise<Cause | undefined> {
  const suspects = lines.filter((it) => [UNREADABLE, UNWRITABLE, GIT_CONFIG, GIT_ADD].some((sign) => sign.test(it)));
  if (!failed && !suspects.length) return undefined;
  const { guard, sandbox_policy: { deny_read = [] } } = scope.settings;
  const findings = findingsIn(scope);
  const { unreadable, protect } = guardOf(scope, findings);
  const hidden = (path: string, line: string): Cause => ({
    line,
    text: guard
      ? `The guard hides ${shown(scope, path)}. The user can list it in sandbox_policy.allow_read${
        deny_read.length ? ", unless deny_read names it" : ""
      }.`
      : `The sandbox hides ${shown(scope, path)}. The user can take it out of sandbox_policy.deny_read.`,
  });
  const kept = (what: string, line: string): Cause => ({
    line,
    text: `The guard keeps commands from changing ${what}, since that later runs outside the sandbox. ` +
      "The user can make the change themselves.",
  });
  const uncleaned = lines.find((it) => NOT_CLEANED.test(it));
  if (uncleaned) return { line: uncleaned, text: CLEANED_AROUND };
  const nested = suspects.find((it) => BUSY.test(it) && NESTED_GIT.test(it));
  if (nested) return { line: nested, text: NESTED_IN_PLACE };
  for (const line of suspects) {
    if (guard && GIT_CONFIG.test(line)) return kept("git's config", line);
    const changed = UNWRITABLE.test(line) && namedIn(line, protect, scope);
    if (changed) return kept(shown(scope, changed), line);
    const read = namedIn(line, unreadable, scope) ?? linkedIn(line, unreadable, scope);
    if (read) return hidden(read, line);
  }
  if (!failed) return undefined;
  const busy = lines.find((it) => BUSY.test(it));
  if (busy) return { line: busy, text: HELD_IN_PLACE };
  const inTheWay = lines.find((it) => GIT_OVERWRITE.test(it));
  const listed = inTheWay && namedIn(lines.filter((it) => it.startsWith("\t")).join("\n"), unreadable, scope);
  if (listed) return hidden(listed, inTheWay);
  // As in `test -f .env`, which prints nothing.
  const named = namedIn(command, unreadable, scope);
  if (named) return hidden(named, command);
  // Libraries pass over a dotenv file that they cannot read, and the program then misses a variable.
  for (const [path, variables] of await dotenvVariables(findings.filter(({ path }) => unreadable.includes(path)))) {
    const names = Object.keys(variables).filter((name) => /^[A-Z][A-Z\d_]{3,}$/.test(name));
    // Settings are often declared in lower case, and a validator puts its complaint on a later line.
    const isName = (word: string): boolean => names.includes(word.includes("_") ? word.toUpperCase() : word);
    const line = lines.find((it, at) =>
      it.match(/\w+/g)?.some(isName) && lines.slice(at, at + NEAR).some((it) => LACKING.test(it))
    );
    if (line) return hidden(path, line);
    const vague = isWithin(scope.workspace, path) && !suggested.has(path) && lines.find((it) => NO_VALUE.test(it));
    if (vague) {
      suggested.add(path);
      return { line: vague, text: `This may be for want of a variable. ${hidden(path, vague).text}` };
    }
  }
  const line = guard && lines.find((it) => NO_LOGIN.test(it));
  return line ? hidden("the credentials in the user's home", line) : undefined;
}

/** The first of the paths that the text names: by its place in the home or the project, or by a name with a dot. */
function namedIn(text: string, paths: readonly string[], scope: Scope): string | undefined {
  const mentions = (name: string): boolean =>
    text.includes(name) && new RegExp(`(?<![\\w.-])${RegExp.escape(name)}(?![\\w-]|\\.\\w)`).test(text);
  // From another folder, the text has only the end of the path.
  const mentionsEnd = (path: string): boolean =>
    mentions(nameOf(path)) &&
    [...text.matchAll(new RegExp(`([^\\s'"‘\`(=]*/)?${RegExp.escape(nameOf(path))}`, "g"))]
      .some(([found]) => path.endsWith(`/${found.replace(/^(\.*\/)+/, "")}`));
  // Package caches and saved output lie in hanzo's home, and errors name those for other reasons.
  if (/\/(package-cache|outputs)\//.test(text)) paths = paths.filter((it) => !isWithin(it, scope.home));
  return paths.find((path) => mentions(path) || mentions(shown(scope, path).replace(/^~\//, ""))) ??
    paths.find((path) => isWithin(scope.workspace, path) && nameOf(path).includes(".") && mentionsEnd(path));
}

/** The first of the paths that a word of the line leads to, through a link. */
function linkedIn(line: string, paths: readonly string[], { workspace, home }: Scope): string | undefined {
  const words = line.split(/[\s:'"`‘’]+/, MAX_WORDS).filter(Boolean);
  const targets = words.filter((word) => unlessClosed(() => linksOnTheWay(word, workspace).length))
    .flatMap((word) => unlessClosed(() => realPath(word, workspace)) ?? []);
  return paths.find((path) => !isWithin(path, home) && targets.some((it) => isWithin(path, it)));
}

function shown({ workspace }: Scope, path: string): string {
  const home = variable("HOME");
  if (path !== workspace && isWithin(workspace, path)) return relativeWithin(workspace, path);
  return home && path !== home && isWithin(home, path) ? `~/${relativeWithin(home, path)}` : path;
}
