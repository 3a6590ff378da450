import { type Finished, isPlainGitFolder, linkedGitFolder, type RunOptions } from "../../../core/kit/processes.ts";
import { Runtime } from "../../../core/kit/runtime.ts";
import { childOf, lstatIfPresent, nameOf } from "../../../core/kit/system.ts";
import { type Scope, ToolError } from "../../../core/kit/tool.ts";
import { ownContext } from "./plan.ts";

interface Place {
  /** Holds the policy under which git runs. */
  runtime: Runtime;
  signal: AbortSignal;
  root: string;
  /** The `.git` folder that all of the repository's worktrees share. */
  common: string;
  /** The folder of hanzo's worktrees. */
  worktrees: string;
  /** There is no sandbox here, so no command of the agent's has run unasked either. */
  trusted: boolean;
  worktree?: string;
}

type Options = Pick<RunOptions, "input" | "maxBytes">;

const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "gc.auto=0"];
/** Set when hanzo is run by a git hook. They would lead to the user's own index. */
const LOCATIONS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** git, as hanzo runs it for an agent: in the sandbox, since the agent's commands may have changed its config. */
export class Git {
  private constructor(private readonly place: Place) {}

  static async open({ tools }: Runtime, scope: Scope, root: string, worktrees: string): Promise<Git> {
    const own = childOf(root, ".git");
    const common = isPlainGitFolder(own) ? own : linkedGitFolder(root);
    if (!common) {
      const message = `${own} leads to a repository that does not lead back, so hanzo will not write there. ` +
        "If the checkout was moved, run git worktree repair.";
      throw new ToolError("permission_denied", message);
    }
    // It writes no checkout of the user's. It must read every tracked file, a denied one too, or would commit its loss.
    const sandbox_policy = { ...scope.settings.sandbox_policy, writable_roots: [] };
    const settings = { ...scope.settings, guard: false, sandbox_policy };
    const runtime = new Runtime({ tools, scope: { ...scope, hasWorkspace: false, settings } });
    const { missing } = await ownContext(runtime, runtime.signal).processes.sandbox();
    return new Git({ runtime, signal: runtime.signal, root, common, worktrees, trusted: missing !== undefined });
  }

  get root(): string {
    return this.place.root;
  }

  with(signal: AbortSignal): Git {
    return new Git({ ...this.place, signal });
  }

  inWorktree(worktree: string): Git {
    return new Git({ ...this.place, worktree });
  }

  /** What the command printed, less the last line break. */
  async run(args: string[], options?: Options): Promise<string> {
    return new TextDecoder().decode(await this.#output(args, options)).trimEnd();
  }

  /** `undefined` if there is no such commit. */
  async commitOf(name: string): Promise<string | undefined> {
    const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`];
    const { exitCode, stdout, stderr } = await this.#start(args);
    if (exitCode > 1) throw failed(args, stderr);
    return exitCode ? undefined : new TextDecoder().decode(stdout).trim();
  }

  /** Whether tracked files differ from the last commit. */
  async hasChanges(): Promise<boolean> {
    const args = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--ignore-submodules"];
    return (await this.#start(args)).stdout.length > 0;
  }

  /** Submodules and other repositories inside the worktree that have changed. A commit holds none of their files. */
  async changedRepositories(base: string, tip: string): Promise<string[]> {
    const committed = await this.run(["diff-tree", "-r", base, tip]);
    const left = await this.run(["diff-files", "--ignore-submodules=none"]);
    return [...new Set(`${committed}\n${left}`.matchAll(/^:\d+ 160000 .*?\t(.*)/gm).map(([, name]) => name))];
  }

  /** By the user, if git knows who that is. A CI machine seldom does. */
  async commitTree(tree: string, parents: string[], message: string): Promise<string> {
    const isKnown = (await this.#start(["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"])).exitCode === 0;
    const identity = isKnown ? [] : ["-c", "user.name=hanzo agent", "-c", "user.email=agent@hanzo.invalid"];
    const args = [...identity, "commit-tree", "--no-gpg-sign", ...parents.flatMap((it) => ["-p", it]), tree];
    return await this.run(args, { input: message.replaceAll("\0", "") });
  }

  /** A diff that `git apply` takes, or `undefined` if it is too large or cannot be given as UTF-8. */
  async patch(from: string, to: string, maxBytes: number): Promise<string | undefined> {
    const args = ["diff-tree", "--patch", "--binary", "--find-renames", from, to];
    try {
      const { isUtf8 } = await import("node:buffer");
      let bytes = await this.#output(args, { maxBytes });
      // JSON cannot carry text in another encoding, but it can carry git's form for binary files.
      if (!isUtf8(bytes)) bytes = await this.#output([...await this.#allBinary(from, to), ...args], { maxBytes });
      return isUtf8(bytes) ? new TextDecoder().decode(bytes) : undefined;
    } catch (error) {
      if (error instanceof ToolError && error.code === "output_budget_exceeded") return undefined;
      throw error;
    }
  }

  /** In the sandbox as well, since the agent's commands may have put a link on the way. */
  async removeIndexLock(): Promise<void> {
    const lock = childOf(this.#ownFolder(), "index.lock");
    if (!lstatIfPresent(lock)) return;
    const { runtime, signal, common, trusted } = this.place;
    await ownContext(runtime, signal).processes.run({ program: "rm", args: ["-f", lock], writable: [common], trusted });
  }

  /** Settings under which the diff driver of each changed file takes it as binary. */
  async #allBinary(from: string, to: string): Promise<string[]> {
    const input = await this.run(["diff-tree", "-r", "-z", "--name-only", from, to]);
    const fields = (await this.run(["check-attr", "-z", "--stdin", "diff"], { input })).split("\0");
    const drivers = new Set(["default", ...fields.filter((it, index) => index % 3 === 2 && /^[\w.-]+$/.test(it))]);
    return [...drivers].flatMap((name) => ["-c", `diff.${name}.binary=true`]);
  }

  #ownFolder(): string {
    return `${this.place.common}/worktrees/${nameOf(this.place.worktree!)}`;
  }

  async #output(args: string[], options?: Options): Promise<Uint8Array> {
    const { exitCode, stdout, stderr } = await this.#start(args, options);
    if (exitCode !== 0) throw failed(args, stderr);
    return stdout;
  }

  #start(args: string[], options: Options = {}): Promise<Finished> {
    const { runtime, signal, root, common, worktrees, worktree, trusted } = this.place;
    const { processes } = ownContext(runtime, signal);
    const inherited = Object.entries(processes.environment()).filter(([name]) => !LOCATIONS.test(name));
    // The agent can rewrite the worktree's own `.git` file, so that is not asked.
    const location = worktree && { GIT_DIR: this.#ownFolder(), GIT_COMMON_DIR: common, GIT_WORK_TREE: worktree };
    return processes.run({
      ...options,
      program: "git",
      args: [...SETTINGS.flatMap((it) => ["-c", it]), ...args],
      cwd: worktree ?? root,
      env: { ...Object.fromEntries(inherited), ...location },
      exactEnv: true,
      writable: [common, worktree ?? worktrees],
      trusted,
      install: "Install git, or run the agent without a worktree.",
    });
  }
}

function failed(args: string[], stderr: string): ToolError {
  const command = args.find((it, index) => it !== "-c" && args[index - 1] !== "-c");
  return new ToolError("command_failed", `git ${command} failed: ${stderr.trim().slice(0, 2000)}`);
}
