// What a hanzo.yaml may hold. It loads only when a file has changed.
import * as z from "zod";
import type { Files } from "../../../core/kit/files.ts";
import { inProcessIfLarge, meansOf } from "../../../core/kit/offload.ts";
import { explainIssues } from "../../../core/kit/explain.ts";
import { placeIn } from "../../../core/kit/input.ts";
import { type JsonSchema, ToolError } from "../../../core/kit/tool.ts";
import { anyArgument, argument, ready, seconds, variableName } from "../../shell/run/options.ts";
import { settings, step } from "../schema.ts";
import { type Parsed, parseYaml } from "../yaml.ts";

function oneOrMore(item: z.ZodType<string>, description: string): z.ZodOptional<z.ZodType<string | string[]>> {
  return z.union([item, z.array(item)], "must be text, or a list of texts").optional().describe(description);
}

const variables = z.string().regex(/^[^=*\s\0]+\*?$|^\*$/, "must be a variable's name, or a prefix that ends in *");
const line = z.string().refine((it) => /^\P{Cc}{1,120}$/u.test(it), "must be one line of 1 to 120 characters");
const name = line.refine((it) => !/^-|[*?]/.test(it), "a task's name must not start with - or hold * or ?");

const task = z.strictObject({
  ...settings,
  description: z.string().optional().describe("What `hanzo run --list` says of it."),
  id: settings.id.describe("A task's id is its name."),
  run: argument.optional().describe("The script. It stops at its first failing command."),
  tool: settings.tool.describe("A tool to call, in place of a script."),
  input: settings.input.describe("The tool's input."),
  parallel: z.array(step).optional().describe("Steps to run at once, in place of a script."),
  serial: z.array(step).optional().describe("Steps to run in order, in place of a script."),
  after: oneOrMore(argument, "The tasks that must succeed first: names or patterns, such as packages/*:build."),
  shell: settings.shell.describe("A shell's name or path, in place of bash."),
  cwd: settings.cwd.describe("The folder to run in, from that of this file."),
  env: settings.env.describe("Variables to set."),
  inputs: oneOrMore(argument, "The files that it reads: paths or globs, with ! to exclude. They make it cached."),
  outputs: oneOrMore(argument, "The files that it writes, which the cache stores and restores."),
  env_inputs: oneOrMore(variables, "Variables that it sees, and that are part of its key."),
  runtime_inputs: oneOrMore(argument, "Commands whose output is part of its key, such as node --version."),
  pass_env: oneOrMore(variables, "Variables that it sees, and that are no part of its key."),
  secrets: oneOrMore(variables, "As pass_env, and masked in all output."),
  matrix: z.record(variableName, z.array(line.or(z.literal(""))).min(1)).optional().describe(
    "Makes one task for each combination of these variables' values.",
  ),
  finally: settings.finally.describe("A script that runs after success, failure or an interrupt."),
  interactive: z.boolean().optional().describe("Gives it the terminal to itself."),
  deadline: seconds.optional().describe("Seconds until an attempt is killed."),
  retries: settings.retries.describe("Further attempts after a failure."),
  allow_failure: settings.allow_failure.describe("Its failure fails nothing else."),
  ready: ready.optional().describe("Makes it a service, which is ready at this port, URL or pattern in its output."),
});

const taskFile = z.strictObject({
  include: oneOrMore(anyArgument.min(1), "Folders whose hanzo.yaml adds tasks: paths or globs, with ! to exclude."),
  env_files: oneOrMore(argument, "Files of variables. One that is missing is skipped."),
  path: oneOrMore(argument, "Folders to put before PATH."),
  tasks: z.record(name, z.union([argument, task], "must be a command, or keys such as run and after")).optional()
    .describe("The tasks, by name."),
});

export type TaskObject = z.output<typeof task>;
export type TaskFileValue = z.output<typeof taskFile>;

/** For editors. */
export function taskFileSchema(): JsonSchema {
  const schema = z.toJSONSchema(taskFile, {
    io: "input",
    unrepresentable: "any",
    // An editor reads `true` and `20` as YAML does, and hanzo as they were written.
    override: ({ jsonSchema: it }) => {
      const types = [it.type].flat();
      if (types.includes("string") && !it.propertyNames) {
        Object.assign(it, { type: [...new Set([...types, "number", "boolean"])] });
      }
      delete it.propertyNames;
    },
  });
  const free = { patternProperties: { "^(x-|\\$schema$)": { description: "A place for YAML anchors." } } };
  return { ...schema, title: "hanzo.yaml", ...free } as JsonSchema;
}

/** YAML of this length takes this thread about a tenth of a second. */
const MAX_IN_THREAD = 50_000;
const reading = inProcessIfLarge("tools/dag/tasks/task_file.entry.ts", { parseTaskFile, placeOf }, {
  maxInThread: MAX_IN_THREAD,
});

/** `parseTaskFile` for a text of any length. */
export function readTaskFile(files: Files, text: string, source: string): Promise<TaskFileValue> {
  return reading.parseTaskFile(meansOf(files), text, source);
}

/** `placeOf` for a text of any length. */
export function findPlace(files: Files, text: string, source: string, path: readonly PropertyKey[]): Promise<string> {
  return reading.placeOf(meansOf(files), text, source, path);
}

/** Throws with the line of each mistake. */
export async function parseTaskFile(text: string, source: string): Promise<TaskFileValue> {
  const { value, offsetOf } = parseYaml(text, source);
  if (typeof value !== "object" || Array.isArray(value)) {
    throw new ToolError(
      "invalid_input",
      `${source}:1: expected keys, such as "tasks". A list of steps is for hanzo dag -f.`,
    );
  }
  const own = Object.entries(value ?? {}).filter(([key, it]) =>
    key !== "$schema" && !key.startsWith("x-") && it !== null
  );
  const parsed = taskFile.safeParse(Object.fromEntries(own));
  if (parsed.success) return parsed.data;
  const outline = z.toJSONSchema(taskFile, { io: "input", unrepresentable: "any" }) as JsonSchema;
  const problems = await explainIssues(taskFile, Object.fromEntries(own), outline);
  throw new ToolError(
    "invalid_input",
    problems.map((it) => `${placeOf(text, source, it.path, offsetOf)}: ${it.text}`).join("\n"),
  );
}

/** `FILE:LINE:COLUMN` of the value at this path, or of the nearest thing that holds it. */
export function placeOf(
  text: string,
  source: string,
  path: readonly PropertyKey[],
  offsetOf: Parsed["offsetOf"] = parseYaml(text, source).offsetOf,
): string {
  for (let length = path.length; length > 0; length--) {
    const offset = offsetOf(path.slice(0, length));
    if (offset !== undefined) return placeIn(source, text, offset);
  }
  return `${source}:1`;
}
