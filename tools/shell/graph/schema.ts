import * as z from "zod";
import { argument, ready, shellOptions, variableName } from "../run/options.ts";

/** An earlier step's result, as a value. */
export const reference = z.strictObject({ $from: z.string().min(1), field: z.string().min(1).optional() });
export type Reference = z.output<typeof reference>;

const texts = z.union([z.string().min(1), z.array(z.string().min(1))]);

const settings = {
  id: z.string().regex(/^[^\p{Cc}]{1,200}$/u, "must be one line of 1 to 200 characters").optional(),
  after: texts.optional().describe("Ids that must succeed first."),
  run: argument.min(1).optional().describe("A command."),
  tool: z.string().min(1).optional().describe("A tool to call."),
  input: z.record(z.string(), z.unknown()).optional().describe("Its input."),
  shell: argument.min(1).optional(),
  cwd: z.string().min(1).optional(),
  env: z.record(variableName, z.union([argument, z.record(z.string(), z.unknown())])).optional(),
  deadline: z.number().min(0).optional(),
  retries: z.int().min(0).max(100).optional(),
  allow_failure: z.boolean().optional(),
  inputs: texts.optional().describe("Globs. Skip the step if these and outputs are unchanged."),
  outputs: texts.optional(),
  ready: ready.optional().describe("Makes it a service, stopped when the run ends."),
};

export type StepObject = z.output<z.ZodObject<typeof settings>> & { parallel?: Step[]; serial?: Step[] };
export type Step = string | Step[] | StepObject;

const step: z.ZodType<Step> = z.union([
  argument.min(1),
  z.array(z.lazy(() => step)),
  z.strictObject({
    ...settings,
    parallel: z.array(z.lazy(() => step)).optional().describe("Steps to run at once."),
    serial: z.array(z.lazy(() => step)).optional().describe("Steps to run in order."),
  }),
]);

export const dagInput = z.strictObject({
  commands: z.array(step).min(1).describe("The steps."),
  parallel: z.boolean().optional().describe("Run the steps at once."),
  jobs: z.int().min(1).max(1024).optional().describe("Most steps at a time."),
  keep_going: z.boolean().optional().describe("After a failure, run all that is not after it."),
  only: z.array(z.string().min(1)).optional().describe("Run these ids and what they need."),
  dry_run: z.boolean().optional().describe("Check and show the plan."),
  ...shellOptions,
});

export type DagInput = z.output<typeof dagInput>;
