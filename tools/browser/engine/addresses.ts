// Which addresses a tab may be sent to, and what the policy must grant for each.
import { fileURLToPath, pathToFileURL } from "node:url";
import { realPath, statIfPresent } from "../../../core/kit/system.ts";
import { type Access, messageOf, type Scope, ToolError } from "../../../core/kit/tool.ts";

const HOST_AND_PORT = /^(localhost|\d+(\.\d+){3}|\[[\da-f:]+\]|[\w.-]+(?=:\d))(:\d+)?([/?#]|$)/i;

/** Reads an address as people type it: a URL, `localhost:3000`, `example.com`, or the path of a file. */
export function parseAddress(given: string, { workspace }: Scope): URL {
  const text = given.trim();
  const url = URL.parse(withScheme(text, workspace));
  if (url && (/^(https?|file|data):$/.test(url.protocol) || url.href === "about:blank")) return url;
  throw new ToolError("invalid_input", `Cannot open "${text}". Give an http:, https:, file: or data: URL, or a path.`);
}

function withScheme(text: string, workspace: string): string {
  if (HOST_AND_PORT.test(text)) return `http://${text}`;
  if (/^[a-z][a-z\d+.-]*:/i.test(text)) return text;
  // A mistyped file name must not be looked up as a host.
  const isPath = /^[./~]|^[^/]*\.(html?|svg|pdf)$|^[^./]*(\/|$)/i.test(text) ||
    statIfPresent(realPath(text, workspace));
  return isPath ? pathToFileURL(realPath(text, workspace)).href : `https://${text}`;
}

export function accessTo(given: string | undefined, scope: Scope): Access {
  if (given === undefined) return {};
  const url = parseAddress(given, scope);
  if (url.protocol === "file:") return { read: [pathOf(url)] };
  return url.host ? { hosts: [url.host] } : {};
}

/** Throws unless the file may be shown. A folder never may, since Chromium's listing would name denied files. */
export function checkFile(url: string | URL, { permissions }: Scope): void {
  const path = pathOf(url);
  const info = statIfPresent(permissions.resolve(path));
  if (!info) throw new ToolError("path_not_found", `${path} does not exist.`);
  if (!info.isFile) throw new ToolError("not_a_file", `${path} is not a regular file.`);
}

function pathOf(url: string | URL): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw new ToolError("invalid_path", `${url} does not name a file: ${messageOf(error)}.`);
  }
}
