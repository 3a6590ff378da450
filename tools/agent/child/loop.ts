import { type Caller, type Outcome, outcomeText, type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { type Answer, complete, type ModelCall } from "../../llm/complete.ts";
import type { Checked } from "../../llm/json_answer.ts";
import type { Usage } from "../../llm/usage.ts";
import type { TranscriptEntry } from "../backend.ts";
import { digestOf } from "../digest.ts";
import { ContextWindow, isOverflow } from "./context_window.ts";
import { Conversation } from "./conversation.ts";
import type { Plan } from "./plan.ts";
import { Repeats } from "./repeats.ts";

/** What the loop tells, and asks, whoever supervises it. */
export interface Supervision {
  record(entry: TranscriptEntry): Promise<void>;
  /** Takes the usage of one request, and the number of steps so far. */
  count(usage: Usage, steps: number): Promise<void>;
  /** Throws once this agent, or one above it, has used up its tokens. */
  checkTokens(): void;
  ask: Caller["ask"];
}

interface Final {
  result: string;
  value?: unknown;
}

/** How many answers of each kind, with no call made between them, end the agent. */
const PATIENCE = { output_truncated: 10, empty_response: 3, schema_mismatch: 3 };
type Setback = keyof typeof PATIENCE;

const CONTINUE = "Your answer was cut off at the token limit. Continue from the very character where it stopped, " +
  "and repeat nothing.";
const CALL_AGAIN = "Your answer was cut off at the token limit, so none of its tool calls was made. Make them " +
  "again, with less in each turn: write a long file in several parts, for example.";
const THINK_LESS = "You reached the token limit before you had said anything. Think less, and take a smaller step.";
const SAY_SOMETHING = "Your answer was empty. Call a tool, or give your final answer.";
const NOT_MADE = "This call was not made, since the agent had reached a limit.";
const INTERRUPTED = "[The agent was stopped during this call, so how much of it was done is unknown.]";

/** Lets the model call tools until it answers without one, and returns that answer. */
export async function runLoop(
  context: ToolContext,
  plan: Plan,
  transcript: readonly TranscriptEntry[],
  supervision: Supervision,
): Promise<Final> {
  const check = plan.schema && (await import("../../llm/json_answer.ts")).answerChecker(plan.schema);
  return await new Loop(context, plan, new Conversation(transcript), supervision, check).run();
}

class Loop {
  readonly #window: ContextWindow;
  readonly #repeats = new Repeats();
  readonly #setbacks = new Map<Setback, number>();
  #step = 0;
  /** The start of an answer that is being continued. */
  #begun = "";

  constructor(
    readonly context: ToolContext,
    readonly plan: Plan,
    readonly conversation: Conversation,
    readonly supervision: Supervision,
    readonly check?: (answer: string) => Checked,
  ) {
    this.#window = new ContextWindow(context, plan, conversation, async (usage) => {
      await supervision.count(usage, this.#step);
      supervision.checkTokens();
    });
  }

  async run(): Promise<Final> {
    while (true) {
      const answer = await this.#nextAnswer();
      const calls = answer.cutOff ? [] : answer.calls;
      const final = calls.length ? undefined : await this.#conclude(answer);
      if (final) return final;
      await this.#checkLimits(calls);
      if (calls.length) await this.#makeCalls(calls);
    }
  }

  /** Calls whose results the model could never see are not made. The transcript says so, for an agent that goes on. */
  async #checkLimits(calls: ModelCall[]): Promise<void> {
    const { maxSteps } = this.plan;
    try {
      this.supervision.checkTokens();
      if (this.#step < maxSteps) return;
      throw new ToolError("child_limited", `The agent did not finish in ${maxSteps} steps. Raise max_steps.`);
    } catch (error) {
      for (const { id, name } of calls) await this.#record({ type: "result", id, name, ok: false, text: NOT_MADE });
      throw error;
    }
  }

  async #record(...[entry, extras]: Parameters<Conversation["add"]>): Promise<void> {
    this.conversation.add(entry, extras);
    await this.supervision.record(entry);
  }

  async #nextAnswer(): Promise<Answer> {
    this.supervision.checkTokens();
    const answer = await this.#request();
    const { text, calls, cutOff, messages, usage } = answer;
    const made = cutOff ? { calls: [], cut_off: { calls } } : { calls };
    await this.#record({ type: "model", text, ...made }, { original: messages.length ? messages : undefined });
    this.#window.measure(usage);
    if (cutOff === "context") this.#window.overflowed();
    await this.supervision.count(usage, ++this.#step);
    return answer;
  }

  async #request(): Promise<Answer> {
    const { context, plan: { model, system, offered: tools }, conversation } = this;
    // Each round takes at least one turn away, so this ends.
    for (let full = this.#window.nearlyFull;; full = true) {
      if (full) await this.#window.makeRoom((entry) => this.#record(entry));
      // The model cannot continue an answer that it no longer sees.
      if (!conversation.turns.length) this.#begun = "";
      try {
        return await complete(context, model, { system, messages: conversation.messages(), tools, partial: true });
      } catch (error) {
        if (!isOverflow(error) || !conversation.turns.length) throw error;
        this.#window.overflowed();
      }
    }
  }

  /** Gives the agent's result if this answer makes one. If not, it tells the model what is wanted. */
  async #conclude({ text, calls, cutOff }: Answer): Promise<Final | void> {
    const { name } = this.plan.model;
    const whole = this.#begun + text;
    this.#begun = cutOff && !calls.length ? whole : "";
    if (cutOff) {
      const notice = calls.length ? CALL_AGAIN : whole.trim() ? CONTINUE : THINK_LESS;
      const remedy = "Ask for the work in smaller pieces, or raise the provider's limit in llm.providers.";
      return await this.#askAgain("output_truncated", notice, `The answers of ${name} keep being cut off. ${remedy}`);
    }
    if (!whole.trim()) return await this.#askAgain("empty_response", SAY_SOMETHING, `${name} gives empty answers.`);
    if (!this.check) return { result: whole };
    // A model that is asked to continue may start afresh.
    const checked = [whole, text].map(this.check).find((it) => "value" in it) ?? this.check(whole);
    if ("value" in checked) return { result: checked.text, value: checked.value };
    await this.#askAgain(
      "schema_mismatch",
      `Your final answer does not fit the schema: ${checked.problem}. Give it again, as nothing but JSON that fits.`,
      `The answer of ${name} does not fit the schema: ${checked.problem}. Simplify the schema or use a stronger model.`,
    );
  }

  async #askAgain(setback: Setback, notice: string, failure: string): Promise<void> {
    const count = (this.#setbacks.get(setback) ?? 0) + 1;
    if (count >= PATIENCE[setback]) throw new ToolError(setback, failure);
    this.#setbacks.set(setback, count);
    await this.#record({ type: "prompt", kind: "notice", text: notice });
  }

  async #makeCalls(calls: ModelCall[]): Promise<void> {
    this.#begun = "";
    this.#setbacks.clear();
    // A model that edits and then tests in one turn means that order.
    if (calls.every(({ name }) => name === "agent_run" || name === "agent_resume" || this.#onlyReads(name))) {
      await Promise.all(calls.map((call) => this.#makeCall(call)));
    } else for (const call of calls) await this.#makeCall(call);
    this.context.signal.throwIfAborted();
    this.#repeats.check();
  }

  async #makeCall({ id, name, input }: ModelCall): Promise<void> {
    const { runtime, signal } = this.context;
    const key = await digestOf([name, input]);
    signal.throwIfAborted();
    const started = performance.now();
    // In the child's own runtime this is a top-level call, so `invoke` bounds its result for a model.
    const outcome = await runtime.invoke(name, input, { signal, ask: this.supervision.ask });
    const { ok, exitCode: exit_code } = outcome;
    const note = signal.aborted && !ok
      ? INTERRUPTED
      : this.#repeats.note({ key, name, step: this.#step, onlyReads: this.#onlyReads(name) }, ok);
    const text = note ? `${outcomeText(outcome).trimEnd()}\n${note}` : outcomeText(outcome);
    const details = {
      exit_code,
      duration_ms: Math.round(performance.now() - started),
      streams: streamsOf(outcome, text),
    };
    await this.#record({ type: "result", id, name, ok, text, ...details }, { images: ok ? outcome.images : undefined });
  }

  #onlyReads(name: string): boolean {
    return this.plan.offered.some((it) => it.name === name && it.effect === "read");
  }
}

function streamsOf(
  { data: { stdout, stderr } = {} }: Outcome,
  text: string,
): { stdout: string; stderr: string } | undefined {
  return typeof stdout === "string" && typeof stderr === "string" && stdout !== text ? { stdout, stderr } : undefined;
}
