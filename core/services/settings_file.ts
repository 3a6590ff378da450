import { ToolError } from "../base/error.ts";
import { isWithin, parentOf, realPath, statIfPresent } from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";
import { PermissionManager } from "../policy/permission_manager.ts";
import { createScope } from "../policy/scope.ts";
import { Files } from "./files.ts";

export interface SettingsEdit {
  before: string;
  after: string;
}

export interface SettingsEditOptions {
  preview?: boolean;
  /** The workspace, for a file of its own. A cloned repository's link must not steer the edit elsewhere. */
  within?: string;
}

/**
 * Changes a file of settings, hanzo's or an MCP client's, which lies outside what file tools may touch.
 * Its links, mode, encoding and line endings are kept. A missing file reads as empty.
 */
export async function editSettingsFile(
  home: string,
  path: string,
  change: (text: string) => string | Promise<string>,
  { preview = false, within }: SettingsEditOptions = {},
): Promise<SettingsEdit> {
  const real = realPath(path, Deno.cwd());
  if (within && !isWithin(within, real)) {
    throw new ToolError("path_outside_workspace", `${path} leads out of the workspace, to ${real}. Edit it by hand.`);
  }
  const permissions = new PermissionManager({ allowedPaths: [parentOf(real)], denyPatterns: [] });
  // These edits have a journal of their own, so that a workspace's `undo` never meets one.
  const scope = createScope({ workspace: "/", home: new StateFolder(home).pathOf("settings"), permissions });
  const files = new Files(scope, new AbortController().signal);
  const result = { before: "", after: "" };
  const edit = async (text: string): Promise<string> => {
    result.before = text;
    return result.after = await change(text);
  };
  if (!statIfPresent(real)) {
    const content = await edit("");
    if (!content || preview) return result;
    try {
      await files.change([{
        kind: "write",
        path: real,
        content,
        expectedSha256: null,
        mode: within ? undefined : 0o600,
      }]);
      return result;
    } catch (error) {
      // Another process may have made it meanwhile.
      if (!(error instanceof ToolError) || !statIfPresent(real)) throw error;
    }
  }
  await files.change([{ kind: "edit", path: real, edit }], { preview });
  return result;
}
