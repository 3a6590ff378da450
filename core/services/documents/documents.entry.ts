// Parses a document in a process of its own, since a parser can be stopped only by killing it.
import { messageOf, ToolError } from "../../base/error.ts";
import { entryArguments } from "../../os/self.ts";
import { writeAll } from "../../os/stdio.ts";
import type { DocumentJob, DocumentText } from "./document.ts";
import { MAX_MEMORY_BYTES } from "./kind.ts";

/** What the server can take in without holding up other calls. */
const MAX_TEXT_LENGTH = 16 * 1024 * 1024;

// Unpacked data lies outside V8's heap and its limit, and a parser may never yield, so another thread keeps watch.
const WATCHDOG = `setInterval(() => {
  if (Deno.memoryUsage().rss > ${MAX_MEMORY_BYTES} || Deno.ppid !== ${Deno.ppid}) Deno.kill(Deno.pid, "SIGKILL");
}, 20);`;
new Worker(`data:text/javascript,${encodeURIComponent(WATCHDOG)}`, { type: "module" });
// Stdout carries the answer, and the parsers print warnings.
console.log = console.info = console.warn = () => {};

async function parse(job: DocumentJob, bytes: Uint8Array<ArrayBuffer>): Promise<DocumentText> {
  const read = job.kind === "pdf"
    ? await (await import("./pdf.ts")).readPdf(job, bytes)
    : await (await import("./office.ts"))[job.kind === "docx" ? "readDocx" : "readXlsx"](job, bytes);
  if (read.parts.reduce((length, { text }) => length + text.length, 0) <= MAX_TEXT_LENGTH) return read;
  const way = { pdf: " Ask for fewer pages.", xlsx: " Ask for one sheet, or export it as CSV.", docx: "" }[job.kind];
  throw new ToolError("file_too_large", `${job.name} has over ${MAX_TEXT_LENGTH} characters of text.${way}`);
}

const job: DocumentJob = JSON.parse(entryArguments()[0]);
const answer = await parse(job, await new Response(Deno.stdin.readable).bytes()).catch((thrown) => {
  const damaged = `${job.name} cannot be read as ${job.kind.toUpperCase()}, and may be damaged: ${messageOf(thrown)}`;
  const { code, message } = thrown instanceof ToolError ? thrown : new ToolError("binary_file", damaged);
  return { error: { code, message } };
});
writeAll(Deno.stdout, JSON.stringify(answer));
Deno.exit(0);
