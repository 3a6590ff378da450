import { ToolError } from "../base/error.ts";
import { holds } from "../os/deno_permissions.ts";
import { canStartSelf, entryCommand } from "../os/self.ts";
import type { ServiceContext } from "./context.ts";

/** However it nests, a page this short holds up no other call. */
const SHORT_PAGE = 8000;
const MAX_MARKDOWN_BYTES = 128 * 1024 * 1024;

/** `htmlToMarkdown` for a page of any size. A long one is converted in a process that ends with the call. */
export async function pageAsMarkdown(
  { processes }: Pick<ServiceContext, "processes">,
  html: string,
  pageUrl: string,
): Promise<string> {
  // `hanzo curl` has given up starting programs, and has no other calls to hold up.
  if (html.length <= SHORT_PAGE || !holds("run") || !canStartSelf()) {
    return (await import("../syntax/markdown.ts")).htmlToMarkdown(html, pageUrl);
  }
  const { exitCode, stdout, stderr } = await processes.run({
    ...entryCommand("core/services/markdown.entry.ts"),
    trusted: true,
    input: `${JSON.stringify(pageUrl)}\n${html}`,
    maxBytes: MAX_MARKDOWN_BYTES,
  });
  if (exitCode === 0) return new TextDecoder().decode(stdout);
  const why = exitCode > 128 ? "it takes too much memory" : stderr.trim();
  throw new ToolError("content_too_large", `The page cannot be given as Markdown (${why}). Read it as it is.`);
}
