// What passes between a call and its supervisor process: one JSON value a line, each way.
import type { LogLevel } from "../../../core/call/caller.ts";
import type { Stream } from "../../../core/host/child_output.ts";
import { realPath } from "../../../core/host/paths.ts";
import { outputFolder } from "../../../core/host/state.ts";
import { readLines } from "../../../core/host/stdio.ts";
import { PermissionManager } from "../../../core/policy/permission_manager.ts";
import { createScope, type Scope } from "../../../core/policy/scope.ts";
import type { Data, Outcome } from "../../../core/tool/result.ts";

export type PortableScope = Omit<Scope, "permissions" | "tools" | "approved"> & {
  allowedPaths: readonly string[];
  denyPatterns: readonly string[];
  tools?: string[];
  approved?: string[];
};

export interface Handover {
  type: "call";
  tool: string;
  input: unknown;
  /** The scope that the call was granted, so nothing is decided or asked twice. */
  scope: PortableScope;
  seconds: number | null;
  depth: number;
  flags?: Data;
  takes: { output: boolean; event: boolean; stdin: boolean };
}

export type Order = Handover | { type: "stdin"; bytes?: Uint8Array };

export type Reply =
  | { type: "output"; stream: Stream; bytes: Uint8Array }
  | { type: "event"; event: { type: string }; bytes?: Uint8Array }
  | { type: "log"; level: LogLevel; message: string }
  | { type: "progress"; current: number; total?: number; message?: string }
  | { type: "outcome"; outcome: Outcome };

const MAX_MESSAGE_BYTES = 500 * 1024 * 1024;

export function encode(message: Order | Reply): Uint8Array {
  const bytes = "bytes" in message ? message.bytes?.toBase64() : undefined;
  return new TextEncoder().encode(`${JSON.stringify({ ...message, bytes })}\n`);
}

export async function* decode<T extends Order | Reply>(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<T> {
  for await (const line of readLines(chunks, MAX_MESSAGE_BYTES)) {
    if (line === null) throw new RangeError(`A supervisor's message may have at most ${MAX_MESSAGE_BYTES} bytes.`);
    const message = JSON.parse(line);
    yield message.bytes === undefined ? message : { ...message, bytes: Uint8Array.fromBase64(message.bytes) };
  }
}

export function packScope(
  { permissions: { allowedPaths, denyPatterns }, tools, approved, ...plain }: Scope,
): PortableScope {
  return { ...plain, allowedPaths, denyPatterns, tools: tools && [...tools], approved: approved && [...approved] };
}

export function unpackScope({ allowedPaths, denyPatterns, tools, approved, ...plain }: PortableScope): Scope {
  const readablePaths = [outputFolder(plain.home, plain.workspace).path];
  // These were real paths. One that no longer is has been swapped for a link.
  allowedPaths = allowedPaths.filter((path) => realPath(path, "/") === path);
  const given = new PermissionManager({ base: plain.workspace, allowedPaths, denyPatterns, readablePaths });
  // This adds the guard that a model's file tools work under.
  const { permissions } = createScope({ ...plain, permissions: given });
  return { ...plain, permissions, tools: tools && new Set(tools), approved: approved && new Set(approved) };
}
