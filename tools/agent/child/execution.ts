import { Runtime } from "../../../core/kit/runtime.ts";
import {
  type Answer,
  type Ask,
  type AskRequest,
  LONGEST_TIMER_MS,
  type Scope,
  ToolError,
  toToolError,
} from "../../../core/kit/tool.ts";
import { addUsage, NO_USAGE, type Usage } from "../../llm/usage.ts";
import { type AgentBackend, isTerminal, type TranscriptEntry } from "../backend.ts";
import type { AgentRecord, Ending, Ledger } from "../backends/ledger.ts";
import { EXECUTIONS } from "../requester.ts";
import { ownContext, type Plan } from "./plan.ts";
import { Slots } from "./slots.ts";

const CANCELLED = new ToolError("cancelled", "The agent was cancelled.");
const MAX_WARNINGS = 20;
const MAX_COMMIT_BODY = 10_000;

/** One agent, from the queue to its end, in the process that runs it. */
export class Execution {
  readonly depth: number;
  readonly #stop = new AbortController();
  readonly #children = new Set<Execution>();
  readonly #oneQuestion = new Slots(1);
  readonly #oneEntry = new Slots(1);
  #done?: Promise<unknown>;
  #usage = NO_USAGE;
  #entries: number;
  readonly #warnings: Set<string>;

  constructor(
    readonly backend: AgentBackend,
    readonly ledger: Ledger,
    readonly record: AgentRecord,
    readonly plan: Plan,
    readonly parent?: Execution,
  ) {
    this.depth = (parent?.depth ?? 0) + 1;
    this.#entries = (record.inherited_entries ?? 0) + 1;
    this.#warnings = new Set(plan.warnings);
  }

  /** Resolves once everything that the agent started has ended. It rejects if the ending cannot be stored. */
  start(slots: Slots): Promise<void> {
    const { parent } = this;
    if (parent) parent.#children.add(this);
    if (parent && parent.#stop.signal.aborted) this.stop();
    const life = this.#live(slots).finally(() => parent && parent.#children.delete(this));
    this.#done = Promise.allSettled([life]);
    return life;
  }

  /** With a reason the agent fails, and without one it is cancelled. */
  stop(reason: unknown = CANCELLED): Promise<unknown> | undefined {
    this.#stop.abort(reason);
    return this.#done;
  }

  async #live(slots: Slots): Promise<void> {
    const { ledger, record: { agent_id }, plan: { scope, grant, model, worktree } } = this;
    const { signal } = this.#stop;
    const watching = ledger.until(agent_id, (it) => it.cancellation_requested || isTerminal(it), signal)
      .then(() => this.#stop.abort(CANCELLED), (error) => this.#stop.abort(error));
    let ending: Ending;
    using held = new DisposableStack();
    try {
      held.use(await slots.take(signal));
      const claimed = await this.#update({ status: "running", model: model.name, grant: grant });
      if (isTerminal(claimed)) throw CANCELLED;
      if (worktree) await this.#update(await worktree.open(signal));
      ending = { status: "completed", ...await this.#work(worktree?.scope ?? scope) };
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      ending = thrown === CANCELLED ? { status: "cancelled" } : { status: "failed", error: { code, message } };
    }
    this.#stop.abort(CANCELLED);
    await watching;
    ending = await this.#withWorkCommitted(ending);
    // Whoever sees the ending may resume the agent at once, and needs its worktree for that.
    worktree?.[Symbol.dispose]();
    await this.#update({ ...ending, usage: this.#usage });
  }

  /** However the agent ended, what it did is kept. An agent whose work could not be committed has not completed. */
  async #withWorkCommitted(ending: Ending): Promise<Ending> {
    const { agent_id, description } = this.record;
    const body = ending.result ?? `The work is unfinished. ${ending.error?.message ?? CANCELLED.message}`;
    try {
      const message = `${description}\n\n${body.trim().slice(0, MAX_COMMIT_BODY)}\n\nAgent: ${agent_id}\n`;
      return { ...ending, ...await this.plan.worktree?.commit(message, (it) => this.#warn(it)) };
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      const error = { code, message: `The agent's work is in its worktree, but was not committed: ${message}` };
      if (ending.status === "completed") return { status: "failed", error };
      this.#warn(error.message);
      return ending;
    }
  }

  #update(changes: Partial<AgentRecord>): Promise<AgentRecord> {
    const warnings = this.#warnings.size ? [...this.#warnings] : undefined;
    return this.ledger.update(this.record.agent_id, () => ({ ...changes, warnings }));
  }

  /** Whoever follows the agent sees it with the next change of the record. */
  #warn(message: string): void {
    if (this.#warnings.size < MAX_WARNINGS) this.#warnings.add(message);
  }

  async #work(scope: Scope): Promise<Pick<Ending, "result" | "value">> {
    const { plan, ledger, record: { agent_id } } = this;
    const { signal } = this.#stop;
    const { runLoop } = await import("./loop.ts");
    // Closing this runtime ends the child's commands, browsers and servers, and nobody else's.
    await using runtime = new Runtime({ tools: plan.origin.tools, layers: plan.origin.layers, scope });
    EXECUTIONS.set(runtime, this);
    const late = new ToolError("timeout", `The agent was stopped at its deadline of ${plan.deadline}s.`);
    const timer = plan.deadline && setTimeout(() => this.stop(late), Math.min(plan.deadline * 1000, LONGEST_TIMER_MS));
    try {
      const context = ownContext(runtime, signal, { log: (_level, message) => this.#warn(message) });
      return await runLoop(context, plan, await ledger.store.entries(agent_id, 0), {
        record: (entry) => this.#append(entry),
        count: async (usage, steps) => {
          this.#spend(usage);
          await this.#update({ steps, usage: this.#usage });
        },
        checkTokens: () => this.#checkTokens(),
        ask: this.#asker(),
      });
    } catch (thrown) {
      throw signal.aborted ? signal.reason : thrown;
    } finally {
      clearTimeout(timer);
      this.#stop.abort(CANCELLED);
      await Promise.all([...this.#children].map((child) => child.stop()));
    }
  }

  /** One at a time, or a reader could pass the place of an entry that is still on its way. */
  async #append(entry: TranscriptEntry): Promise<void> {
    using _turn = await this.#oneEntry.take(new AbortController().signal);
    await this.ledger.store.append(this.record.agent_id, this.#entries++, entry);
  }

  #spend(usage: Usage): void {
    this.#usage = addUsage(this.#usage, usage);
    if (this.parent) this.parent.#spend(usage);
  }

  #checkTokens(): void {
    const { maxTokens } = this.plan;
    if (this.#usage.total_tokens >= maxTokens) {
      throw new ToolError("child_limited", `The budget of ${maxTokens} tokens is used up. Raise max_tokens.`);
    }
    if (this.parent) this.parent.#checkTokens();
  }

  /** Questions from any depth surface on the outermost agent, which is the one that a person follows. */
  #asker(): Ask | undefined {
    if (this.parent) return this.parent.#asker();
    return this.record.attended ? (question, signal) => this.#ask(question, signal) : undefined;
  }

  async #ask(asked: AskRequest, withdrawn?: AbortSignal): Promise<Answer | undefined> {
    const { ledger, record: { agent_id } } = this;
    const signal = AbortSignal.any([this.#stop.signal, ...withdrawn ? [withdrawn] : []]);
    using _turn = await this.#oneQuestion.take(signal);
    // An answer to an earlier question must never count for this one.
    const question = { ...asked, request_id: crypto.randomUUID() };
    await ledger.update(agent_id, () => ({ question, answer: undefined }));
    try {
      const { answer } = await ledger.until(agent_id, (it) => !it.question, signal);
      if (answer && "decision" in answer && answer.decision === "abort") this.stop();
      return answer;
    } finally {
      await ledger.update(agent_id, () => ({ question: undefined, answer: undefined }));
    }
  }
}
