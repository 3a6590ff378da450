import { outputFolder } from "../../core/kit/system.ts";
import { characterStart, type Resource, unwrap } from "../../core/kit/tool.ts";

const MAX_BYTES = 4_000_000;

/** The outputs that were too long for a reply, as MCP resources. */
export const SAVED_OUTPUTS: Resource = {
  uri: "hanzo://outputs/{name}",
  name: "Saved output",
  description: "All of an output that was cut to fit a reply.",
  mimeType: "text/plain",
  list({ scope }) {
    const folder = outputFolder(scope.home, scope.workspace);
    return folder.list().filter(isName).sort().reverse()
      .map((name) => ({ uri: `hanzo://outputs/${name}`, name, size: folder.stat(name)?.size }));
  },
  async read(context, { name }) {
    if (!isName(name)) return undefined;
    const path = outputFolder(context.scope.home, context.workspace).pathOf(name);
    // Whatever rule stops the read tool stops this too.
    unwrap(await context.invoke("read", { path, limit: 1, encoding: "utf-8" }));
    const bytes = context.files.readBytes(path);
    const shown = bytes.subarray(0, characterStart(bytes, MAX_BYTES, -1));
    const note = `[The first ${shown.length} of ${bytes.length} bytes. The read tool can page through all: ${path}]\n`;
    return (shown.length < bytes.length ? note : "") + new TextDecoder("utf-8", { ignoreBOM: true }).decode(shown);
  },
};

function isName(name: string): boolean {
  return /^[\w-]+\.txt$/.test(name);
}
