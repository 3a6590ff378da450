import * as z from "zod";

/** Text that the system can hand to a program. */
export const anyArgument = z.string().refine((text) => !text.includes("\0"), "must not contain a NUL character");
// Rules are refinements, which add nothing to the schema that every model is sent.
export const argument = anyArgument.refine((text) => text !== "", "must not be empty");
export const seconds = z.number().refine((it) => it >= 0, "must not be negative");
export const variableName = anyArgument.refine((name) => /^[^=]+$/.test(name), "a variable's name must not contain =");
export const ready = z.custom<number | string | Record<string, unknown>>((it) => it !== null)
  .meta({ type: ["integer", "string", "object"] });

/** The options that every tool which runs commands shares. Their descriptions are short, being listed four times. */
export const runOptions = {
  cwd: z.string().optional().describe("Working folder."),
  env: z.record(variableName, anyArgument).optional().describe("Extra variables."),
  timeout: seconds.optional().describe("Seconds until backgrounded."),
  deadline: seconds.optional().describe("Seconds until killed."),
  background: z.boolean().optional().describe("Start as a job."),
  ready: ready.optional().describe("Await a log regex, port or URL."),
  escalate: argument.optional().describe("Reason to run unsandboxed."),
};

export const shellOptions = {
  shell: argument.optional().describe("Shell name or path."),
  ...runOptions,
  pty: z.boolean().optional().describe("Run in a terminal."),
  detach: z.boolean().optional().describe("Outlive the server."),
};

export type RunOptions = z.output<z.ZodObject<typeof shellOptions>>;
