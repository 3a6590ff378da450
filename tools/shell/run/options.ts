import * as z from "zod";
import { shellNamed } from "../../../core/host/user_shell.ts";
import type { Access } from "../../../core/policy/access.ts";
import { probeOf } from "./ready.ts";

/** Text that the system can hand to a program. */
export const argument = z.string().refine((text) => !text.includes("\0"), "must not contain a NUL character");
export const variableName = argument.refine((name) => /^[^=]+$/.test(name), "a variable's name must not contain =");
export const ready = z.union([z.int().min(1).max(65_535), z.string().min(1), z.record(z.string(), z.unknown())]);

/** The options that every tool which runs commands shares. Their descriptions are short, being listed four times. */
export const runOptions = {
  cwd: z.string().optional().describe("Folder to run in."),
  env: z.record(variableName, argument).optional().describe("Variables to add."),
  timeout: z.number().min(0).optional().describe("Seconds until it moves to the background."),
  deadline: z.number().min(0).optional().describe("Seconds until it is killed."),
  background: z.boolean().optional().describe("Return a job id at once, or when ready."),
  ready: ready.optional().describe("A log regex, port or URL to wait for."),
  escalate: z.string().min(1).optional().describe("Why it must leave the sandbox."),
};

export const shellOptions = {
  shell: argument.min(1).optional().describe("Another shell: a name or path."),
  ...runOptions,
  pty: z.boolean().optional().describe("Run in a terminal."),
  detach: z.boolean().optional().describe("Let the job outlive the server."),
};

export type RunOptions = z.output<z.ZodObject<typeof shellOptions>>;

export interface Needs {
  command: string | readonly string[];
  shell?: string;
  cwd?: string;
  env?: Record<string, unknown>;
  ready?: RunOptions["ready"];
}

/** What running these commands needs. */
export function accessFor(all: readonly Needs[], escalate?: string): Access {
  const variables = [...new Set(all.map(({ env }) => env))].flatMap((env) => Object.keys(env ?? {}));
  const strangers = all.filter(({ shell }) => shell !== undefined && shell !== "sh" && shellNamed(shell) !== shell);
  return {
    // A program in the place of a shell is itself a command, which the rules must see.
    commands: [...all.map(({ command }) => command), ...strangers.map((it) => [it.shell!, "-c", String(it.command)])],
    alters: [...new Set(variables), ...strangers.length ? ["shell"] : []],
    read: [...new Set(all.map(({ cwd = "." }) => cwd))],
    hosts: all.flatMap(({ ready }) => ready === undefined ? [] : probeOf(ready).host ?? []),
    escalate,
  };
}
