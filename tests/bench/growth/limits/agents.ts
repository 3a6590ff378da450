// docs/agents.md, and the questions in docs/security.md
import { NEVER, type Reply as ModelReply } from "../../../support/models.ts";
import { agent, takeSteps } from "../programs.ts";
import { file, MB, repository, text, upTo, x } from "../samples.ts";
import type { Call, Stage } from "../stage.ts";
import type { Limit } from "./limit.ts";

const RUN: Call = ["agent_run", { prompt: "Work." }];
const schema = { type: "array" };

/** The model gives this reply so many times, and then a right one. */
const after = (reply: ModelReply, ...call: Call) => (times: number, stage: Stage) => {
  let given = 0;
  stage.model = () => given++ < times ? reply : { text: "[]" };
  return call;
};

let firstAgent: string;

export const AGENT_LIMITS: Limit[] = [
  ["llm_query, files of # bytes", 32 * MB, (n, it) => ["llm_query", { prompt: "1", files: [file(it, text(n))] }]],
  ["llm_query, # retries", 4, after({ refusal: "rate" }, "llm_query", { prompt: "Ask." })],
  ["llm_query, # miss of a schema", 1, after({ text: "{}" }, "llm_query", { prompt: "Ask.", schema })],
  ["agent_run, # misses of a schema", 2, after({ text: "{}" }, "agent_run", { prompt: "Work.", schema })],
  ["agent_run, # answers that are cut off", 9, after({ text: "a", finish: "length" }, ...RUN)],
  ["agent_run, # empty answers", 2, after({}, ...RUN)],
  ["agent_run, # failures of one call", 4, after({ calls: [["read", { path: "absent" }]] }, ...RUN)],
  ["agent_run, # steps", 100, (n, it) => (takeSteps(it, n), RUN)],
  ["agent_run, # tokens", 5_000_000, (n, it) => after({ calls: [["ls", {}]], usage: [1, n - 1] }, ...RUN)(1, it), {
    within: 100,
  }],
  ["agent_run, a context of # tokens", 128_000 * 0.8, (n, it) => {
    let [steps, summarized] = [0, false];
    it.model = ({ body }) => {
      summarized ||= !body.tools;
      if (!body.tools || ++steps > 3) return { text: summarized ? "summarized" : "whole" };
      return { calls: [["ls", {}]], usage: [steps === 3 ? n : 1, 1] };
    };
    return RUN;
  }, { says: /summarized/, within: 1000 }],
  ["agent_run, agents # deep", 3, (n, it) => {
    const start = (depth: number): Call => ["agent_run", { prompt: String(depth), tools: ["agent"] }];
    it.model = ({ prompt, results }) =>
      results.length || Number(prompt) === n ? { text: results[0] ?? "done" } : { calls: [start(Number(prompt) + 1)] };
    return start(1);
  }, { says: /child_limited/ }],
  ["agent_run, # at once", 4, async (n, it) => {
    it.model = () => ({ text: "a", hold: NEVER });
    for (let at = 0; at < n; at++) await agent(it);
    return ["agent_list", {}];
  }, { says: /queued/ }],
  ["agent_get, # agents back", 500, async (n, it) => {
    await upTo(it, n, async (at) => {
      if (at > 0) return await it.call(...RUN);
      await it.call("agent_wait", { agent_id: firstAgent = await agent(it) });
    });
    return ["agent_get", { agent_id: firstAgent }];
  }, { within: 2, slow: true }],
  ["agent_run, instructions of # bytes", 32_768, (n, it) => (it.project.write("AGENTS.md", x(n)), RUN), {
    says: /AGENTS\.md/,
  }],
  ["agent_run, a diff of # bytes", 8 * MB, async (n, it) => {
    await repository(it);
    const command = `yes $(seq -s '' 1000) | head -c ${n} > new`;
    return after({ calls: [["bash", { command }]] }, "agent_run", { prompt: "Work.", worktree: true })(1, it);
  }, { says: /diff is over/, within: 10_000 }],
  ["ask_question, # rounds of answers", 5, async (n, it) => {
    let rounds = 0;
    await it.configure({}, { answer: () => ({ a: ++rounds < n ? 1 : 2 }) });
    return ["ask_question", { questions: [{ id: "a", kind: "number", prompt: "Which?", minimum: 0, step: 2 }] }];
  }],
];
