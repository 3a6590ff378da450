import { shellNamed } from "../../../core/kit/package.ts";
import type { Access } from "../../../core/kit/tool.ts";
import type { RunOptions } from "./options.ts";
import { probeOf } from "./ready.ts";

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
    checkpoint: true,
    read: [...new Set(all.map(({ cwd = "." }) => cwd))],
    hosts: all.flatMap(({ ready }) => ready === undefined ? [] : probeOf(ready).host ?? []),
    escalate,
  };
}
