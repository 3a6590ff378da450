import { Runtime } from "../../../core/kit/runtime.ts";
import {
  type Answer,
  type Ask,
  type AskRequest,
  LONGEST_TIMER_MS,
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

/** One agent, from the queue to its end, in the process that runs it. */
export class Execution {
  readonly depth: number;
  readonly #stop = new AbortController();
  readonly #children = new Set<Execution>();
  readonly #oneQuestion = new Slots(1);
  #done?: Promise<unknown>;
  #usage = NO_USAGE;
  #entries = 1;

  constructor(
    readonly backend: AgentBackend,
    readonly ledger: Ledger,
    readonly record: AgentRecord,
    readonly plan: Plan,
    readonly parent?: Execution,
  ) {
    this.depth = (parent?.depth ?? 0) + 1;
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
    const { ledger, record: { agent_id } } = this;
    const { signal } = this.#stop;
    const watching = ledger.until(agent_id, (it) => it.cancellation_requested || isTerminal(it), signal)
      .then(() => this.#stop.abort(CANCELLED), (error) => this.#stop.abort(error));
    let ending: Ending;
    using held = new DisposableStack();
    try {
      held.use(await slots.take(signal));
      const claimed = await ledger.update(agent_id, () => ({ status: "running", model: this.plan.model.name }));
      if (isTerminal(claimed)) throw CANCELLED;
      ending = { status: "completed", result: await this.#work() };
    } catch (thrown) {
      const { code, message } = toToolError(thrown);
      ending = thrown === CANCELLED ? { status: "cancelled" } : { status: "failed", error: { code, message } };
    }
    this.#stop.abort(CANCELLED);
    await watching;
    await ledger.finish(agent_id, ending, this.#usage);
  }

  async #work(): Promise<string> {
    const { plan, ledger, record: { agent_id } } = this;
    const { signal } = this.#stop;
    const { runLoop } = await import("./loop.ts");
    // Closing this runtime ends the child's commands, browsers and servers, and nobody else's.
    await using runtime = new Runtime({ tools: plan.origin.tools, layers: plan.origin.layers, scope: plan.scope });
    EXECUTIONS.set(runtime, this);
    const late = new ToolError("timeout", `The agent was stopped at its deadline of ${plan.deadline}s.`);
    const timer = plan.deadline && setTimeout(() => this.stop(late), Math.min(plan.deadline * 1000, LONGEST_TIMER_MS));
    try {
      return await runLoop(ownContext(runtime, signal), plan, {
        record: (entry: TranscriptEntry) => ledger.store.append(agent_id, this.#entries++, entry),
        countStep: async (usage) => {
          this.#spend(usage);
          await ledger.update(agent_id, ({ steps }) => ({ steps: steps + 1, usage: this.#usage }));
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
