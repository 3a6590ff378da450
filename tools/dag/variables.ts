// Which variables a step sees, and which of them are part of its key.
import type { Environment } from "../../core/kit/system.ts";
import { listOf, type Task } from "./plan.ts";

export interface Variables {
  env: Environment;
  /** `env` is the whole environment, and not laid over the inherited one. */
  exact: boolean;
  keyed(): Environment;
}

const oneOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join("|")})$`);

/** What a cached task sees without asking: who and where it is, and how to reach the network. */
const BASE = oneOf(
  "PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|XDG_(CACHE|CONFIG|DATA|STATE)_HOME|HANZO_(HOME|CACHE_DIR)",
  "(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|DENO_CERT",
  "(CARGO|RUSTUP|VOLTA|PNPM|COREPACK|GRADLE_USER)_HOME|GO(PATH|CACHE|MODCACHE|PROXY)|(DENO|NVM|ASDF_DATA|MISE_DATA)_DIR",
  "(PYENV|RBENV)_ROOT|npm_config_registry|NPM_CONFIG_REGISTRY|PIP_INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL|CACHE_DIR)",
);
/** A locale changes how programs sort and print, so every machine gets the same one. */
const LANG = Deno.build.os === "darwin" ? "en_US.UTF-8" : "C.UTF-8";

/** What terminals and CI services set anew each time. A `dag` step's key has one only if the step names it. */
const VOLATILE = oneOf(
  "_|PWD|OLDPWD|SHLVL|LINES|COLUMNS|COLORTERM|DISPLAY|WINDOWID|STY|GPG_TTY|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM",
  "MAKE(FLAGS|LEVEL|_TERMOUT|_TERMERR)|MFLAGS|TERM(INFO|_PROGRAM|_PROGRAM_VERSION|_SESSION_ID)?|TMUX(_PANE)?",
  "SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|XDG_SESSION_(ID|TYPE|CLASS)|DBUS_SESSION_BUS_ADDRESS",
  "ITERM_(SESSION_ID|PROFILE)|VSCODE_(IPC_HOOK\\w*|GIT_\\w+|PID|NONCE|INJECTION)|WT_(SESSION|PROFILE_ID)",
  "KITTY_(PID|WINDOW_ID|LISTEN_ON|PUBLIC_KEY)|HANZO_(HOME|CACHE_DIR|COMMAND_ID|DEBUG|KEEPER_IDLE|REMOTE_CACHE_\\w+)",
  "GITHUB_(ACTION(_\\w+)?|(TRIGGERING_)?ACTOR(_ID)?|(BASE_|HEAD_)?REF(_NAME|_TYPE|_PROTECTED)?|ENV|EVENT_(NAME|PATH))",
  "GITHUB_(JOB|OUTPUT|PATH|RUN_(ID|NUMBER|ATTEMPT)|SHA|STATE|STEP_SUMMARY|TOKEN|WORKFLOW(_REF|_SHA)?)",
  "RUNNER_(NAME|TEMP|TRACKING_ID|PERFLOG|DEBUG)|ACTIONS_((RUNTIME|ID_TOKEN_REQUEST|CACHE|RESULTS)_(URL|TOKEN)|ORCHESTRATION_ID)",
  "CI_((JOB|PIPELINE|COMMIT|RUNNER|CONCURRENT|MERGE_REQUEST)_\\w+|REPOSITORY_URL|(REGISTRY|DEPENDENCY_PROXY)_PASSWORD)",
  "GITLAB_USER_\\w+|BUILDKITE_((AGENT|BUILD|JOB|STEP)_\\w+|BRANCH|COMMIT|MESSAGE|ENV_FILE|RETRY_COUNT)",
  "CIRCLE_(BRANCH|BUILD_(NUM|URL)|JOB|SHA1|(PIPELINE|WORKFLOW)_\\w+|PREVIOUS_BUILD_NUM|OIDC_TOKEN\\w*)",
);

/** `own` is the step's `env`, and `inherited` what the policy gives its commands. */
export function variablesOf(task: Task, own: Environment, inherited: Environment): Variables {
  const { origin } = task;
  const [isInput, isSecret, isPassed] = [task.env_inputs, task.secrets, origin?.pass_env].map(nameMatcher);
  if (!origin) {
    const counts = (name: string): boolean =>
      isInput(name) || (task.run !== undefined && (!VOLATILE.test(name) || (name !== "_" && task.run.includes(name))));
    const keyed = (): Environment => only({ ...only(inherited, counts), ...own }, (name) => !isSecret(name));
    return { env: own, exact: false, keyed };
  }
  // As with every reader of .env files, a variable that is really set wins over the file.
  const fromFiles = { ...origin.variables, ...only(inherited, (name) => Object.hasOwn(origin.variables, name)) };
  const declared = { ...only(inherited, isInput), ...fromFiles, ...own };
  const exact = task.inputs !== undefined && task.ready === undefined;
  const base = exact ? { LANG, ...only(inherited, (name) => BASE.test(name) || isSecret(name) || isPassed(name)) } : {};
  const env: Environment = { ...base, ...declared };
  if (origin.path.length) env.PATH = [...origin.path, env.PATH ?? inherited.PATH].filter(Boolean).join(":");
  const isKeyed = (name: string): boolean =>
    !isSecret(name) && (isInput(name) || Object.hasOwn(own, name) || !isPassed(name));
  return { env, exact, keyed: () => only(declared, isKeyed) };
}

/** The values to mask for a step. Each line of a long one counts too, since a terminal changes the line endings. */
export function secretsOf(task: Task, ...sources: Readonly<Record<string, unknown>>[]): string[] {
  if (task.secrets === undefined) return [];
  const isSecret = nameMatcher(task.secrets);
  return sources.flatMap((source) => Object.entries(source)).flatMap(([name, value]) =>
    typeof value === "string" && value.trim() && isSecret(name)
      ? [value.trim(), ...value.split("\n").map((line) => line.trim()).filter((line) => line.length >= 8)]
      : []
  );
}

/** Each is a name, or a prefix that ends in `*`. */
function nameMatcher(names?: string | readonly string[]): (name: string) => boolean {
  const list = listOf(names);
  return (name) => list.some((it) => it.endsWith("*") ? name.startsWith(it.slice(0, -1)) : it === name);
}

function only(variables: Readonly<Environment>, wanted: (name: string) => boolean): Environment {
  const kept: Environment = {};
  for (const name in variables) if (wanted(name)) kept[name] = variables[name];
  return kept;
}
