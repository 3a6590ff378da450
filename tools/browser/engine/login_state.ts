// Cookies and storage as a file: Playwright's own `storageState` format, with a version added.
import type { BrowserContext } from "playwright-core";
import * as z from "zod";
import { decodeDocument } from "../../../core/kit/files.ts";
import { parseJsonc } from "../../../core/kit/input.ts";
import { newerFormat, type ToolContext, ToolError } from "../../../core/kit/tool.ts";

const VERSION = 1;

const cookieText = z.string().regex(/^[^;\p{Cc}]*$/u, "must hold no semicolon or control character");

/** Checked here, since the browser drops the current login before it finds fault with the new one. */
const stateSchema = z.looseObject({
  cookies: z.array(z.looseObject({
    name: cookieText,
    value: cookieText,
    domain: z.string().min(1),
    path: z.string().startsWith("/"),
    expires: z.number().optional(),
    sameSite: z.enum(["Strict", "Lax", "None"]).optional(),
  })),
  origins: z.array(z.looseObject({
    origin: z.url({ protocol: /^https?$/ }),
    localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
  })).default([]),
});

export type LoginState = Parameters<BrowserContext["setStorageState"]>[0];

export function readLoginState({ files }: ToolContext, path: string): LoginState {
  const document = parseJsonc(decodeDocument(files.readBytes(path)), path);
  const version = (document as { version?: number } | null | undefined)?.version ?? VERSION;
  if (version > VERSION) throw newerFormat(path);
  const { data, error } = stateSchema.safeParse(document);
  if (data) return data as unknown as LoginState;
  const [{ path: where, message }] = error.issues;
  const problem = `${where.join(".") || "the file"}: ${message}`;
  throw new ToolError("invalid_input", `${path} is not a saved login state (${problem}). Write one with save_state.`);
}

/** Only its owner can read the file, since it holds what logs them in. */
export async function writeLoginState({ files }: ToolContext, path: string, source: BrowserContext): Promise<void> {
  const state = { version: VERSION, ...await source.storageState({ indexedDB: true }) };
  await files.change([{ kind: "write", path, content: `${JSON.stringify(state, null, 2)}\n`, mode: 0o600 }]);
}
