import { fileURLToPath } from "node:url";
import { FlattenMap, LEAST_UPPER_BOUND, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import type { CDPSession, Page } from "playwright-core";
import type { Files } from "../../../core/kit/files.ts";
import { messageOf } from "../../../core/kit/tool.ts";
import { loadResource, tooLarge } from "./resources.ts";

/** Lines and columns count from 1, as in a stack trace. */
export interface Position {
  url: string;
  line: number;
  column: number;
}

/** The position in the original source, if a map gives one. */
export type Locate = (position: Position) => Promise<Position | undefined>;

interface Script {
  url: string;
  hash: string;
  startLine: number;
  startColumn: number;
  endLine: number;
  hasSourceURL?: boolean;
  sourceMapURL: string;
  session: CDPSession;
}

const MAX_MAP_BYTES = 32 * 1024 * 1024;
const MAX_MAPS_KEPT = 16;

/** The source maps of one tab's scripts. Nothing is fetched until a position is asked for. */
export class SourceMaps {
  /** By the script's address and content. */
  readonly #maps = new Map<string, Promise<TraceMap | undefined>>();

  /** `failed` is told once of each map that a script names and that cannot be used. */
  constructor(readonly page: Page, readonly failed: (why: string) => void) {}

  /** Runs work that locates positions in the scripts that the tab now has. */
  async use(files: Files, work: (locate: Locate) => Promise<void>): Promise<void> {
    // Only a frame in a process of its own has a session of its own.
    const opened = await Promise.allSettled(this.page.frames().map((it) => this.page.context().newCDPSession(it)));
    const sessions = opened.flatMap((it) => it.status === "fulfilled" ? [it.value] : []);
    try {
      const scripts = Map.groupBy((await Promise.all(sessions.map(scriptsOf))).flat(), ({ url }) => url);
      await work((position) => this.#locate(files, scripts.get(position.url) ?? [], position));
    } finally {
      await Promise.allSettled(sessions.map((it) => it.detach()));
    }
  }

  async #locate(files: Files, scripts: Script[], { line, column }: Position): Promise<Position | undefined> {
    // A document's own scripts all have its address, and count lines from its top.
    const script = scripts.findLast((it) => it.hasSourceURL || (it.startLine < line && line <= it.endLine + 1));
    const map = script && await this.#mapOf(files, script);
    if (!map) return undefined;
    const { startLine, startColumn } = script.hasSourceURL ? { startLine: 0, startColumn: 0 } : script;
    const needle = {
      line: line - startLine,
      column: Math.max(0, column - 1 - (line === startLine + 1 ? startColumn : 0)),
    };
    const found = [originalPositionFor(map, needle), originalPositionFor(map, { ...needle, bias: LEAST_UPPER_BOUND })]
      .find(({ source }) => source !== null);
    return found && { url: found.source!, line: found.line!, column: found.column! + 1 };
  }

  #mapOf(files: Files, script: Script): Promise<TraceMap | undefined> {
    const key = `${script.hash} ${script.url}`;
    const map = this.#maps.get(key) ?? load(files, script).catch((error) => {
      this.failed(`The source map of ${script.url} cannot be used: ${messageOf(error).replace(/\.?$/, ".")}`);
      return undefined;
    });
    this.#maps.delete(key);
    if (this.#maps.set(key, map).size > MAX_MAPS_KEPT) this.#maps.delete(this.#maps.keys().next().value!);
    return map;
  }
}

/** A debugger that has just been turned on is told of every script. Left on, it would slow the page. */
async function scriptsOf(session: CDPSession): Promise<Script[]> {
  const scripts: Script[] = [];
  session.on(
    "Debugger.scriptParsed",
    (script) => script.sourceMapURL && scripts.push({ ...script, session } as Script),
  );
  await Promise.allSettled([session.send("Debugger.enable"), session.send("Debugger.disable")]);
  return scripts;
}

async function load(files: Files, { url, sourceMapURL, session }: Script): Promise<TraceMap> {
  const isInline = sourceMapURL.startsWith("data:");
  const bytes = isInline
    ? inlined(sourceMapURL)
    : await fetched(files, session, new URL(sourceMapURL, url), new URL(url));
  const json = new TextDecoder().decode(bytes).replace(/^\)\]\}'.*/, "");
  return new FlattenMap(JSON.parse(json), isInline ? url.replace(/[?#].*/s, "") : new URL(sourceMapURL, url).href);
}

function inlined(url: string): Uint8Array {
  if (url.length > MAX_MAP_BYTES * 4 / 3) throw tooLarge("It", MAX_MAP_BYTES);
  const comma = url.indexOf(",");
  const data = url.slice(comma + 1);
  return url.slice(0, comma).endsWith(";base64")
    ? Uint8Array.fromBase64(data)
    : new TextEncoder().encode(decodeURIComponent(data));
}

/** The page chose the address, so it leads no further than the script's own server, or than the call may read. */
async function fetched(files: Files, session: CDPSession, map: URL, script: URL): Promise<Uint8Array> {
  const { frameTree: { frame } } = await session.send("Page.getFrameTree");
  const isLocal = [map, script, new URL(frame.url)].every(({ protocol }) => protocol === "file:");
  if (isLocal) return files.readBytes(fileURLToPath(map), MAX_MAP_BYTES);
  if (/^https?:$/.test(map.protocol) && map.origin === script.origin) {
    return await loadResource(session, map.href, MAX_MAP_BYTES);
  }
  throw new Error("it is not on the script's own server");
}
