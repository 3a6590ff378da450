import type { Runtime } from "../../../core/kit/runtime.ts";
import { acquireLock, realPath, StateFolder } from "../../../core/kit/system.ts";
import { type Scope, ToolError } from "../../../core/kit/tool.ts";
import type { AgentSnapshot } from "../backend.ts";
import type { Work } from "./assignment.ts";
import { Git } from "./git.ts";
import { repositoryRoot } from "./instructions.ts";
import { movedToWorktree } from "./policy.ts";

type Warn = (message: string) => void;

/** What a worktree begins with. */
interface Start {
  name: string;
  base: string;
  /** The commit to check out. It is left out for a worktree that is there already. */
  commit?: string;
  /** Work whose branch is in another clone. */
  patch?: string;
}

const BRANCH = /^hanzo\/(agent-[\da-f]{8})$/;
const MAX_DIFF_BYTES = 8 * 1024 * 1024;
const COMMIT_MS = 600_000;

/** An agent's own git worktree and branch, below hanzo's home. */
export class Worktree implements Disposable {
  readonly branch: string;
  readonly path: string;
  /** The agent's policy, with this worktree in place of the user's checkout. */
  readonly scope: Scope;
  readonly #git: Git;
  readonly #folder: StateFolder;
  readonly #start: Start;
  #inUse?: Deno.FsFile;
  #isOpen = false;

  private constructor(git: Git, folder: StateFolder, start: Start, scope: Scope) {
    [this.#git, this.#folder, this.#start] = [git, folder, start];
    this.branch = `hanzo/${start.name}`;
    this.path = folder.pathOf(start.name);
    this.scope = movedToWorktree(scope, git.root, this.path);
  }

  /** Checks that one can be had, and settles its place. `earlier` is the work of an agent that is resumed. */
  static async plan(runtime: Runtime, scope: Scope, earlier: Work | undefined, warn: Warn): Promise<Worktree> {
    const { mode, allow_git_writes } = scope.settings.sandbox_policy;
    if (mode === "read-only" || !allow_git_writes) {
      const cause = mode === "read-only" ? "the sandbox is read-only" : "sandbox_policy.allow_git_writes is false";
      throw new ToolError("permission_denied", `An agent in a worktree makes a branch and commits, but ${cause}.`);
    }
    const root = repositoryRoot(scope.workspace);
    if (!root) {
      const message = `A worktree needs a git repository, and ${scope.workspace} is in none. Run git init and commit.`;
      throw new ToolError("invalid_agent_request", message);
    }
    const folder = new StateFolder(realPath(scope.home, "/")).folder("worktrees").forWorkspace(root).create();
    const git = await Git.open(runtime, scope, root, folder.path);
    return new Worktree(git, folder, await startOf(git, folder, earlier, warn), scope);
  }

  /** Makes the worktree, or takes it over, and holds it until disposal. */
  async open(signal: AbortSignal): Promise<Pick<AgentSnapshot, "branch" | "worktree" | "base">> {
    const { name, base, commit } = this.#start;
    this.#inUse = this.#folder.open(`${name}.lock`, { write: true, create: true });
    if (!this.#inUse.tryLockSync(true)) {
      throw new ToolError(
        "agent_conflict",
        `Another agent is at work on ${this.branch}. Wait for it, and resume that.`,
      );
    }
    if (commit) await this.#create(commit, signal);
    // git does not track an empty folder, and the workspace may be one.
    new StateFolder(this.scope.workspace).create();
    this.#isOpen = true;
    return { branch: this.branch, worktree: this.path, base };
  }

  /** Commits all that the agent left. A worktree in which nothing has changed is removed, with its branch. */
  async commit(message: string, warn: Warn): Promise<Pick<AgentSnapshot, "branch" | "worktree" | "diff">> {
    if (!this.#isOpen) return {};
    const git = this.#git.with(AbortSignal.timeout(COMMIT_MS)).inWorktree(this.path);
    const [ref, { base }] = [`refs/heads/${this.branch}`, this.#start];
    // A git command of the agent's that was killed leaves its lock behind.
    await git.removeIndexLock();
    await git.run(["add", "--all"]);
    const tree = await git.run(["write-tree"]);
    // The agent may have committed too, or left its branch. Nothing that it made may be lost, and no other branch moved.
    const tips = [await git.commitOf("HEAD"), await git.commitOf(ref)].filter((it) => it !== undefined);
    const parents = (await git.run(["merge-base", "--independent", ...tips.length ? tips : [base]])).split("\n");
    const isCommitted = parents.length === 1 && await git.run(["rev-parse", `${parents[0]}^{tree}`]) === tree;
    const tip = isCommitted ? parents[0] : await git.commitTree(tree, parents, message);
    const nested = await git.changedRepositories(base, tip);
    for (const name of nested) {
      warn(`${name} is a repository of its own, so its changed files are only in ${this.path}.`);
    }
    if (tip === base && !nested.length) {
      await this.#remove();
      return { branch: undefined, worktree: undefined, diff: "" };
    }
    await git.run(["update-ref", "-m", "hanzo agent", ref, tip]);
    await git.run(["symbolic-ref", "HEAD", ref]);
    const diff = await git.patch(base, tip, MAX_DIFF_BYTES);
    if (diff === undefined) {
      warn(`The diff is over ${MAX_DIFF_BYTES} bytes or is not UTF-8, so only the branch ${this.branch} has it.`);
    }
    return { diff };
  }

  [Symbol.dispose](): void {
    this.#inUse?.close();
    this.#inUse = undefined;
  }

  async #create(commit: string, signal: AbortSignal): Promise<void> {
    const git = this.#git.with(signal);
    const { patch } = this.#start;
    {
      using _turn = await this.#turn(signal);
      await this.#git.run(["worktree", "add", "--no-checkout", "-b", this.branch, this.path, commit]);
    }
    try {
      await git.inWorktree(this.path).run(["reset", "--hard", "--no-recurse-submodules"]);
      if (patch) await git.inWorktree(this.path).run(["apply", "--index", "--whitespace=nowarn"], { input: patch });
    } catch (error) {
      await this.#remove();
      throw error;
    }
  }

  async #remove(): Promise<void> {
    // git would refuse a worktree whose `.git` file the agent has spoiled, but forgets one that is gone.
    this.#folder.remove(this.#start.name);
    using _turn = await this.#turn(AbortSignal.timeout(COMMIT_MS));
    await this.#git.run(["worktree", "remove", "--force", this.path]);
    await this.#git.run(["update-ref", "-d", `refs/heads/${this.branch}`]);
    this.#folder.remove(`${this.#start.name}.lock`);
  }

  /** git fails when it lists the worktrees while another is half made. */
  async #turn(signal: AbortSignal): Promise<Disposable> {
    using held = new DisposableStack();
    const file = held.use(this.#folder.open("list.lock", { write: true, create: true }));
    await acquireLock(file, true, signal);
    return held.move();
  }
}

/** A branch is only ever worked on in its first worktree. So a name means the same work on every machine. */
async function startOf(git: Git, folder: StateFolder, earlier: Work = {}, warn: Warn): Promise<Start> {
  const name = `agent-${crypto.randomUUID().slice(0, 8)}`;
  const { branch = "", base = "", diff } = earlier;
  const [, earlierName] = BRANCH.exec(branch) ?? [];
  if (!earlierName) {
    const head = await git.commitOf("HEAD");
    if (!head) {
      throw new ToolError("invalid_agent_request", `A worktree starts from a commit, and ${git.root} has none yet.`);
    }
    if (await git.hasChanges()) warn(`${git.root} has uncommitted changes, which the agent's worktree does not get.`);
    return { name, base: head, commit: head };
  }
  if (folder.stat(earlierName)) return { name: earlierName, base };
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (tip && diff === undefined) warn(`The worktree of ${branch} is not here, so only its committed work goes on.`);
  if (tip) return { name, base, commit: tip };
  if (diff !== undefined && await git.commitOf(base)) return { name, base, commit: base, patch: diff };
  const message = `The agent's branch ${branch} is not in ${git.root}. Resume it where it ran, or fetch that branch.`;
  throw new ToolError("agent_conflict", message);
}
