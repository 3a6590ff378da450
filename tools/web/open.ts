import * as z from "zod";
import { userEnvironment } from "../../core/kit/system.ts";
import { defineTool, settlesWithin, ToolError } from "../../core/kit/tool.ts";
import { decodePercents } from "./request.ts";

const OPENERS = Deno.build.os === "darwin" ? ["open"] : ["xdg-open", "gnome-open", "kde-open", "exo-open"];
/** Some openers become the application. One that has not failed by now has opened the target. */
const FAILURE_WINDOW_MS = 5000;

/** The `open` tool: show the user a file, folder or URL in a desktop application. */
export const OpenTool = defineTool({
  name: "open",
  description: "Show the user a file, folder or URL in a desktop application. Returns no content.",
  effect: "execute",
  title: "Open for user",
  keywords: "launch, default application, viewer, reveal, display",
  input: z.strictObject({ path: z.string().min(1).describe("A path or a URL.") }),
  cli: { command: ["open"], positionals: ["path"], examples: ["hanzo open coverage/index.html"] },
  access({ path }) {
    const { url, file } = targetOf(path);
    const unconfined = `It opens ${path} in a desktop application, outside the sandbox.`;
    // A rule for `shell` is written with sandboxed commands in mind.
    return { ...url ? { hosts: [url.host] } : { read: [file] }, unconfined, allowedByNameOnly: true };
  },
  async call({ files, processes }, { path }) {
    const { url, file } = targetOf(path);
    if (!url && !files.stat(file)) throw new ToolError("path_not_found", `${file} does not exist.`);
    const target = url ? url.href : files.resolve(file);
    const program = OPENERS.find((name) => processes.find(name));
    if (!program) throw new ToolError("unavailable", `None of ${OPENERS.join(", ")} was found. Install xdg-utils.`);
    const quiet = { stdout: "null", stderr: "null" } as const;
    // The application is the user's own, and needs their display and session.
    const outside = { env: userEnvironment(), trusted: true, lifetime: "detached" } as const;
    const child = await processes.start({ program, args: [target], ...quiet, ...outside });
    const exitCode = await settlesWithin(child.exitCode, FAILURE_WINDOW_MS) ? await child.exitCode : 0;
    child.unref();
    if (exitCode === 0) return { text: `Opened ${target}.`, data: { opened: target, program } };
    throw new ToolError(
      "command_failed",
      `${program} exited with ${exitCode}. Is there a desktop, with an application for ${path}?`,
    );
  },
});

function targetOf(path: string): { url: URL; file?: never } | { url?: never; file: string } {
  const url = /^(https?|ftp|file):\/\//i.test(path) ? URL.parse(path) : null;
  if (!url) return { file: path };
  return url.protocol === "file:" ? { file: decodePercents(url.pathname) } : { url };
}
