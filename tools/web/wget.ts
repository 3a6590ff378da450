import * as z from "zod";
import { nameOf } from "../../core/kit/system.ts";
import { counted, defineTool, ToolError } from "../../core/kit/tool.ts";
import { download, type Saved } from "./download.ts";
import { pathFor } from "./links.ts";
import { mirror, type Mirrored } from "./mirror.ts";
import { parseUrl } from "./request.ts";

const input = z.strictObject({
  url: z.string().describe("The address."),
  output: z.string().optional().describe("The file or folder to save to."),
  headers: z.record(z.string(), z.string()).optional().describe("Request headers."),
  overwrite: z.boolean().optional().describe("Replace a file that exists."),
  recursive: z.boolean().optional().describe("Mirror the pages below the URL."),
  depth: z.int().min(0).max(100).default(5).describe("How many links deep a mirror goes."),
});

function outputOf({ url, output, recursive }: z.output<typeof input>): string {
  if (output === "-") throw new ToolError("invalid_input", "wget only saves files. To print the body, use curl.");
  return output ?? `./${recursive ? parseUrl(url).hostname : defaultName(url)}`;
}

function defaultName(url: string): string {
  return nameOf(pathFor(Object.assign(parseUrl(url), { search: "" })));
}

/** The `wget` tool: download a file, resuming a broken download, or mirror a site. */
export const WgetTool = defineTool({
  name: "wget",
  description: "Download a file, resuming a broken download, or mirror a site. Returns the files saved.",
  effect: "network",
  title: "Download",
  keywords: "fetch a file, URL, internet, archive, save, crawl, mirror, download a file, save from a URL, zip, " +
    "release",
  timeout: 3600,
  input,
  cli: {
    command: ["wget"],
    positionals: ["url"],
    aliases: { O: "output", H: "headers", r: "recursive", l: "depth" },
    examples: ["hanzo wget https://example.com/data.zip", "hanzo wget https://example.com/docs/ -r -O docs-copy"],
  },
  access: (given) => ({ hosts: [parseUrl(given.url).host], write: [outputOf(given)] }),
  async call(context, given) {
    const { url, headers, overwrite = false } = given;
    const output = outputOf(given);
    if (given.recursive) {
      const { files, failed, skipped } = await mirror(context, { url, headers }, output, given.depth);
      const failures = failed.map((it) => `Failed ${it.url}: ${it.error}`);
      const text = [...failures, ...files.map(describe), ...describeSkipped(skipped)].join("\n");
      if (failed.length === 0) return { text, data: { files, skipped } };
      const message = `${counted(failed.length, "address", "addresses")} failed. Saved ${
        counted(files.length, "file")
      }.`;
      throw new ToolError("incomplete", message, { text, data: { files, failed, skipped } });
    }
    const intoFolder = output.endsWith("/") || context.files.stat(output)?.isDirectory;
    const path = intoFolder ? `${output}/${defaultName(url)}` : output;
    if (!overwrite && context.files.stat(path)) {
      throw new ToolError("already_exists", `${path} exists. Set overwrite, or choose another output.`);
    }
    const saved = await download(context, { url, headers }, path, overwrite);
    return { text: describe(saved), data: { files: [saved] } };
  },
});

function describe({ path, bytes }: Saved): string {
  return `Saved ${path} (${bytes} bytes)`;
}

function describeSkipped({ too_deep, outside }: Mirrored["skipped"]): string[] {
  const parts = [
    too_deep && `${counted(too_deep, "address", "addresses")} beyond depth`,
    outside && `${counted(outside, "address", "addresses")} on other sites or above the start`,
  ].filter(Boolean);
  return parts.length ? [`Not fetched: ${parts.join(", and ")}.`] : [];
}
