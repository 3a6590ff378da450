import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const count = z.int().check(z.gte(1));
const text = z.string().check(z.minLength(1));

export const agentSection = setting(
  z.strictObject({
    model: setting(text, "The model that agents use when none is named, in place of llm.default_model."),
    system_prompt: setting(text, "Instructions to add for every agent."),
    max_instruction_bytes: setting(z.int().check(z.gte(0)), "How much of the AGENTS.md files an agent is given."),
    max_steps: setting(count, "How many turns of the model one agent may take."),
    max_tokens: setting(count, "How many tokens one agent and its children may use, in and out together."),
    max_depth: setting(count, "How deep agents may nest. 1 means that an agent starts no others."),
    max_concurrent: setting(count, "How many agents one process runs at once, at each depth."),
    deadline: setting(z.number().check(z.gt(0)), "Seconds after which a running agent is stopped."),
    keep_count: setting(count, "How many finished agents are kept."),
    keep_days: setting(z.number().check(z.gt(0)), "For how many days a finished agent is kept."),
    queue_url: setting(text, "A PostgreSQL URL. Agents then run on `hanzo agent worker`. HANZO_AGENT_QUEUE_URL wins."),
    queue_name: setting(z.string().check(z.regex(/^[\w.-]+$/)), "Which of that database's queues to use."),
    heartbeat: setting(z.int().check(z.gte(10)), "Seconds of silence after which a worker counts as dead."),
  }),
  "Child agents: their limits, and where they run.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    agent?: z.output<typeof agentSection>;
  }
}
