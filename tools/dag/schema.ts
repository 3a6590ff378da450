import * as z from "zod";
import { anyArgument, argument, ready, seconds, shellOptions, variableName } from "../shell/run/options.ts";

const texts = z.preprocess((it) => typeof it === "string" ? [it] : it, z.array(argument)) as z.ZodType<
  string | string[]
>;

const variable = z.custom<string | Record<string, unknown>>(
  (it) => typeof it === "string" ? anyArgument.safeParse(it).success : typeof it === "object" && it !== null,
  'must be text, or {"$from": ID}',
).meta({ type: ["string", "object"] });

/** The keys of a step, apart from its inner steps. */
export const settings = {
  id: z.string().refine((id) => /^\P{Cc}{1,200}$/u.test(id), "must be one line of 1 to 200 characters").optional(),
  after: texts.optional(),
  run: argument.optional(),
  tool: argument.optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  shell: argument.optional(),
  cwd: argument.optional(),
  env: z.record(variableName, variable).optional(),
  deadline: seconds.optional().describe("Seconds per attempt."),
  retries: z.int().refine((it) => it >= 0 && it <= 100, "must be from 0 to 100").optional(),
  allow_failure: z.boolean().optional(),
  inputs: texts.optional().describe("Globs. Skip if these and outputs are unchanged."),
  outputs: texts.optional(),
  env_inputs: texts.optional(),
  secrets: texts.optional(),
  finally: argument.optional(),
  ready: ready.optional().describe("Makes it a service until the run ends."),
};

export type StepObject = z.output<z.ZodObject<typeof settings>> & { parallel?: Step[]; serial?: Step[] };
export type Step = string | Step[] | StepObject;

export const step: z.ZodType<Step> = z.union([
  argument,
  z.array(z.lazy(() => step)),
  z.strictObject({
    ...settings,
    parallel: z.array(z.lazy(() => step)).optional(),
    serial: z.array(z.lazy(() => step)).optional(),
  }),
], "must be a command, a list of steps, or an object with run, tool, parallel or serial");

const MAX_NESTING = 200;

/** Comes before the steps are checked, since that recurses. */
function refuseDeep(value: unknown, context: z.RefinementCtx): unknown {
  let level = [value];
  for (let depth = 0; level.length && depth < MAX_NESTING; depth++) {
    level = level.flatMap((it) => typeof it === "object" && it !== null ? Object.values(it) : []);
  }
  if (level.length) context.addIssue({ code: "custom", message: `may nest at most ${MAX_NESTING} deep` });
  return value;
}

const steps = z.array(step).refine((it) => it.length > 0, "must have a step");

export const dagInput = z.strictObject({
  commands: z.preprocess(refuseDeep, steps).nonoptional().describe("The steps."),
  parallel: z.boolean().optional().describe("Run the steps at once."),
  jobs: z.int().refine((it) => it >= 1 && it <= 1024, "must be from 1 to 1024").optional().describe(
    "Most steps at a time.",
  ),
  keep_going: z.boolean().optional().describe("Go on after a failure."),
  only: z.array(argument).optional().describe("Run these ids and what they need."),
  dry_run: z.boolean().optional().describe("Only show the plan."),
  force: z.boolean().optional(),
  why: z.boolean().optional(),
  ...shellOptions,
});

export type DagInput = z.output<typeof dagInput>;
