import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";
import { snapshot } from "./tree.ts";

/** A project with a server on it. Use it as `await using fs = await open({...})`. */
export async function open(files: Record<string, string | Uint8Array> = {}, config?: object, args: string[] = []) {
  const project = new Project(files);
  if (config) project.configure(config);
  const server = await connect(project, { args: ["--structured", ...args] });
  return {
    project,
    server,
    bytes: (name: string) => Deno.readFileSync(project.path(name)),
    /** The call must succeed. Gives its data, with its text as `reply`. */
    async ok(tool: string, input: object = {}) {
      const { isError, text, data } = await server.call(tool, input);
      assert.ok(!isError, text);
      return { ...data, reply: text };
    },
    /** The call must fail with this code and change nothing. Gives its text. */
    async refuses(code: string, tool: string, input: object = {}) {
      const before = snapshot(project.dir);
      const { isError, text } = await server.call(tool, input);
      assert.ok(isError && text.startsWith(`Error (${code})`), `${tool} ${JSON.stringify(input)} gave: ${text}`);
      assert.deepEqual(snapshot(project.dir), before);
      return text;
    },
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      project[Symbol.dispose]();
    },
  };
}

export function sha256(content: string | Uint8Array) {
  return createHash("sha256").update(content).digest("hex");
}
