import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { connect } from "./mcp.ts";
import { Project } from "./project.ts";
import { until } from "./wait.ts";

/** A project under one `hanzo mcp`, so that its language server starts once, and in the sandbox. */
export async function openProject(files: Record<string, string | Uint8Array>, config: object = {}) {
  const project = new Project(files);
  project.configure(config);
  const server = await connect(project, { args: ["--tools", "all", "--structured"] });
  const call = (tool: string, input: object) => server.call(tool, input, { timeout: 300_000 });
  const stillLoading = ({ text, isError }) =>
    (isError || text.includes("[Incomplete")) && /is still (loading|busy)|has not (finished|started)/.test(text);
  /** On a loaded machine a server may outlast one call's patience. The call says so, and is made again. */
  const settled = (tool: string, input: object) =>
    until(`an answer from ${tool}`, async () => {
      const reply = await call(tool, input);
      return !stillLoading(reply) && reply;
    }, 600);
  const bytes = () =>
    Object.fromEntries(
      globSync("**/*.{ts,py,go,rs,c,cpp,h,vue,svelte}", { cwd: project.dir, exclude: ["target", "**/dist"] }).sort()
        .map((name) => [name, Deno.readFileSync(project.path(name)).toHex()]),
    );

  async function ok(tool: string, input: object = {}) {
    const { isError, text, data } = await settled(tool, input);
    assert.ok(!isError, `${tool} ${JSON.stringify(input)}: ${text}`);
    return { ...data.data ?? data, text };
  }

  return {
    project,
    server,
    call,
    ok,
    /** Expects an error with this code, and every file as it was. Returns the error's text. */
    async fails(code: string, tool: string, input: object) {
      const before = bytes();
      const { isError, text } = await settled(tool, input);
      assert.ok(isError && text.startsWith(`Error (${code})`), `${tool} ${JSON.stringify(input)}: ${text}`);
      assert.deepEqual(bytes(), before);
      return text;
    },
    /** The `path:line` of each place that a query finds. */
    async places(action: string, path: string, target: object) {
      const { locations, complete, text } = await ok("lsp_query", { action, path, ...target });
      assert.ok(complete, text);
      return locations.map((it) => `${it.path}:${it.line}`);
    },
    /** Makes a change, checks it, and then checks that `undo` restores every byte. */
    async changes(tool: string, input: object, check: (result) => unknown) {
      const before = bytes();
      await check(await ok(tool, input));
      assert.notDeepEqual(bytes(), before);
      await ok("undo");
      assert.deepEqual(bytes(), before);
    },
    /** Runs a compiler or the project itself, which must succeed, and returns what it printed. */
    async run(program: string, ...args: string[]) {
      const { code, stdout, stderr } = await project.run(args, {}, program);
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    },
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      project[Symbol.dispose]();
    },
  };
}

export function crlf(text: string) {
  return text.replaceAll("\n", "\r\n");
}
