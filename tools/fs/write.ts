import * as z from "zod";
import { encode, encodingName, SeenFiles, type Write } from "../../core/kit/files.ts";
import { changeResult, type CliInput, type Data, defineTool, Pace, ToolError } from "../../core/kit/tool.ts";
import { accessFor, describeFile, fromBase64, PREVIEW_SUMMARY } from "./changing.ts";
import { preview, sha256 } from "./fields.ts";

/** The `encoding` by which the command line says that the content is its standard input. */
const STDIN = "stdin";

const input = z.strictObject({
  path: z.string().describe("The file."),
  content: z.string().describe("All of it, written exactly."),
  expected_sha256: sha256.nullable().optional().describe("Fail unless the file has this digest. null: must not exist."),
  encoding: z.string().optional().describe("utf-8 by default. base64 for binary content."),
  preview,
});

type Input = z.output<typeof input>;

/** The `write` tool: create a file or replace all of it, making its folders. */
export const WriteTool = defineTool({
  name: "write",
  description: "Create a file or replace all of it, making its folders. Returns its sha256. For a part, use edit.",
  effect: "write",
  title: "Write file",
  keywords: "save, create a new file, overwrite, put text, write to disk, store in a file",
  timeout: 600,
  input,
  cli: {
    positionals: ["path"],
    omit: ["content"],
    flags: { text: { type: "string", description: "The text to write. Without it, stdin is copied byte for byte." } },
    rename: { text: "content" },
    prepare,
    examples: ["date | hanzo fs write notes/today.txt", "hanzo fs write VERSION --content 1.0 --expected-sha256 null"],
  },
  async access(input, scope) {
    if (!streamsStdin(input)) return accessFor([await writeOf(input)], scope, input.preview);
    return { write: [input.path], preview: () => Promise.resolve(`Write stdin to ${input.path}\n`) };
  },
  async call({ files, caller, runtime }, input) {
    const [seen, real] = [SeenFiles.of(runtime), files.resolve(input.path)];
    const [known, wasSeenAs] = [seen.has(real), seen.wasSeenAs(real)];
    const changed = streamsStdin(input) && caller.stdin
      ? await files.writeStream(input.path, caller.stdin(), input.expected_sha256)
      : await files.change([await writeOf(input)], { preview: input.preview, checkSyntax: true });
    const [file] = changed.files;
    if (input.preview) return changeResult(changed, PREVIEW_SUMMARY, { ...file, diff: changed.diff }, changed.diff);
    seen.set(real, file.sha256!);
    if (known && file.operation === "overwritten" && !wasSeenAs(file.previous_sha256) && !input.expected_sha256) {
      const remedy = changed.id ? ` To get it back, undo change ${changed.id}.` : "";
      changed.notes.unshift(`The file had changed since it was read, and that change is now overwritten.${remedy}`);
    }
    return changeResult(changed, `${describeFile(file)}: ${file.bytes_written} bytes, sha256 ${file.sha256}`, file);
  },
});

/** A stream cannot be previewed, and must not take the place of content that was given. */
function streamsStdin({ encoding, content, preview }: Input): boolean {
  return encoding === STDIN && content === "" && !preview;
}

async function prepare(typed: Data, { text }: Data, terminal: CliInput): Promise<Data> {
  const input = typed.expected_sha256 === "null" ? { ...typed, expected_sha256: null } : typed;
  if (text !== undefined && text !== "-") return { ...input, content: text };
  if (text === undefined && terminal.stdinIsTerminal) {
    throw new ToolError("invalid_input", "Pipe the content in, or pass --content TEXT (- to type it).");
  }
  const asText = input.encoding !== undefined || input.preview;
  return asText ? { ...input, content: await terminal.readText("-") } : { ...input, content: "", encoding: STDIN };
}

async function writeOf({ path, content, encoding = "utf-8", expected_sha256 }: Input): Promise<Write> {
  const pace = new Pace();
  const bytes = await bytesOf(content, encoding);
  if (pace.due) await pace.rest();
  return { kind: "write", path, content: bytes, expectedSha256: expected_sha256 };
}

async function bytesOf(content: string, encoding: string): Promise<Uint8Array> {
  if (encoding === "base64") return fromBase64(content);
  const name = encodingName(encoding);
  return await encode(name.startsWith("utf-16") ? content.replace(/^\ufeff?/, "\ufeff") : content, name);
}
