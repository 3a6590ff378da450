import { basename, dirname } from "node:path";
import { statIfPresent } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";

/** The project's name in a store. In a shared one it must be the same in every teammate's clone. */
export async function projectName(context: ToolContext): Promise<string> {
  const shared = context.settings.shared_store;
  if (typeof shared === "object" && shared.project) return shared.project;
  const root = repositoryOf(context.workspace) ?? context.workspace;
  if (!shared) return root;
  const known = context.runtime.service(`project:${root}`, () => ({ name: "", close(): void {} }));
  return known.name ||= await remoteOf(context, root) || basename(root);
}

/** The top of the repository that holds the workspace. */
export function repositoryOf(workspace: string): string | undefined {
  for (let folder = workspace; folder !== "/"; folder = dirname(folder)) {
    if (statIfPresent(`${folder}/.git`)) return folder;
  }
}

/** `host/owner/name`, whether it was cloned over SSH or HTTPS, and without any credentials. */
async function remoteOf({ processes }: ToolContext, cwd: string): Promise<string> {
  if (!processes.find("git")) return "";
  const { stdout } = await processes.run({
    program: "git",
    args: ["config", "--get", "remote.origin.url"],
    cwd,
    trusted: true,
  });
  return new TextDecoder().decode(stdout).trim().replace(/^[\w+]+:\/\//, "").replace(/^[^/]*@/, "")
    .replace(/:(\d+\/)?/, "/").replace(/(\.git)?\/*$/, "").toLowerCase();
}
