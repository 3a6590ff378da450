import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { Project, type RunOptions } from "../../support/project.ts";

/** A project whose hanzo.yaml has these tasks. */
export function withTasks(tasks: object, files: Record<string, string> = {}, top: object = {}) {
  return new Project({ "hanzo.yaml": JSON.stringify({ ...top, tasks }), ...files });
}

/** Each task's status after `hanzo run`, as `id:status id:status`. */
export async function ran(project: Project, args: string[] = [], options?: RunOptions) {
  const { data, error } = await project.json(["run", ...args], options);
  assert.ok(data?.nodes, error?.message);
  return data.nodes.map(({ id, status }) => `${id}:${status}`).join(" ");
}

export async function sh(project: Project, script: string) {
  const identity = {
    GIT_CONFIG_GLOBAL: "/dev/null",
    EMAIL: "a@example.com",
    GIT_AUTHOR_NAME: "a",
    GIT_COMMITTER_NAME: "a",
  };
  const { code, stdout, stderr } = await project.run(["-ec", script], { env: identity }, "sh");
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Every path below a folder, with its content or target, and a mark on executables. */
export function treeOf(folder: string) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }).map(String).sort() : [];
  return Object.fromEntries(names.map((name) => {
    const path = `${folder}/${name}`;
    const { isSymlink, isDirectory, mode } = Deno.lstatSync(path);
    if (isSymlink || isDirectory) return [name, isSymlink ? `-> ${Deno.readLinkSync(path)}` : "/"];
    return [name, (mode! & 0o100 ? "*" : "") + Deno.readTextFileSync(path)];
  }));
}

export const COPY = { run: "echo copying; rm -rf dist; cp -R src dist", inputs: ["src"], outputs: ["dist"] };
