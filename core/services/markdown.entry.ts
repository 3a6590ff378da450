// Converts a page, which cannot be done in slices. The input is a line of JSON with its URL, and then its HTML.
import { messageOf } from "../base/error.ts";
import { writeAll } from "../os/stdio.ts";
import { htmlToMarkdown } from "../syntax/markdown.ts";

const given = await new Response(Deno.stdin.readable).text();
const headEnd = given.indexOf("\n");
try {
  writeAll(Deno.stdout, htmlToMarkdown(given.slice(headEnd + 1), JSON.parse(given.slice(0, headEnd))));
} catch (error) {
  writeAll(Deno.stderr, messageOf(error));
  Deno.exit(1);
}
Deno.exit(0);
