import assert from "node:assert/strict";
import { ifPresent } from "../../../core/os/paths.ts";
import { chromiumSwitches } from "../../../tools/browser/engine/chromium.ts";
import { connect, type ConnectOptions } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import type { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

export const ignore = lacks("browser suite", "chromium");

/** Whatever goes wrong, no test can reach beyond this machine. */
export const LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

/** The timeout only keeps a slow machine from failing a test. */
export function configure(project: Project, browser: object = {}, rest: object = {}) {
  const base = { executable_path: "chromium", action_timeout: 60, args: [LOOPBACK_ONLY] };
  project.configure({ browser: { ...base, ...browser }, ...rest });
}

/** `ok` and `fails` call a tool, check how it ended, and return its text. */
export async function serverFor(prefix: string, project: Project, options: ConnectOptions = {}) {
  const server = await connect(project, { ...options, args: ["--structured", ...options.args ?? []] });
  const call = (tool: string, input: object = {}) => server.call(`${prefix}_${tool}`, input, { timeout: 300_000 });
  const reply = async (tool: string, input?: object) => {
    const result = await call(tool, input);
    assert.equal(result.isError, false, result.text);
    return result;
  };
  return {
    ...server,
    call,
    reply,
    ok: async (tool: string, input?: object) => (await reply(tool, input)).text,
    async fails(code: string, tool: string, input?: object) {
      const { isError, text } = await call(tool, input);
      assert.ok(isError && text.startsWith(`Error (${code})`), text);
      return text;
    },
  };
}

/** The ref on the first line that has this text. */
export function refOf(outline: string, text: string) {
  const ref = outline.split("\n").find((line) => line.includes(text))?.match(/\[ref=(\w+)\]/)?.[1];
  assert.ok(ref, `No ref for ${text} in:\n${outline}`);
  return ref;
}

export function pngSize(png: Uint8Array | string) {
  const bytes = typeof png === "string" ? Uint8Array.fromBase64(png) : png;
  assert.equal(new TextDecoder().decode(bytes.subarray(1, 4)), "PNG");
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  return [view.getUint32(16), view.getUint32(20)];
}

/** The processes of the browsers that this project's hanzo started. Each names its own profile folder. */
export function browserProcesses(project: Project) {
  const { stdout } = new Deno.Command("ps", { args: ["-eww", "-o", "pid=,args="] }).outputSync();
  return new TextDecoder().decode(stdout).split("\n")
    .filter((line) => line.includes(`--user-data-dir=${project.home}/browser/`))
    .map((line) => ({ pid: parseInt(line), command: line }));
}

/** Ends processes of this project's own browser, as a crash would. */
export function crash(project: Project, pattern: RegExp) {
  const victims = browserProcesses(project).filter(({ command }) => pattern.test(command));
  assert.ok(victims.length > 0);
  for (const { pid } of victims) ifPresent(() => Deno.kill(pid, "SIGKILL"));
}

/** A browser for hanzo to attach to. Use it as `await using theirs = await startTheirBrowser(project, url)`. */
export async function startTheirBrowser(project: Project, url: string) {
  const context = {
    network: { enabled: true, proxy: () => undefined },
    settings: { browser: { args: [LOOPBACK_ONLY] } },
  };
  const switches = (await chromiumSwitches(context, `${project.root}/theirs`, false)).filter((it) =>
    !/pipe|startup-w/.test(it)
  );
  const args = [...switches, "--remote-debugging-port=0", url];
  const child = new Deno.Command("chromium", { args, stdout: "null", stderr: "null", detached: true }).spawn();
  const stop = async () => {
    ifPresent(() => Deno.kill(-child.pid, "SIGKILL"));
    await child.status;
  };
  try {
    const [, port, path] = await until(
      "the debugging port",
      () => ifPresent(() => project.read("../theirs/DevToolsActivePort"))?.match(/^(\d+)\n(.+)/),
    );
    return {
      endpoint: `http://127.0.0.1:${port}`,
      socket: `ws://127.0.0.1:${port}${path}`,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
