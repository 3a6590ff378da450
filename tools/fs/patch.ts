import { isUtf8 } from "node:buffer";
import * as z from "zod";
import {
  type Change,
  decode,
  decodeDocument,
  encode,
  encodingName,
  MAX_EDITED_IN_THREAD,
  type Rewrite,
  type RewriteMeans,
} from "../../core/kit/files.ts";
import { childOf, lstatIfPresent } from "../../core/kit/system.ts";
import {
  changeResult,
  type CliInput,
  type Data,
  defineTool,
  Pace,
  type Scope,
  ToolError,
} from "../../core/kit/tool.ts";
import type { Reading } from "./apply_diff.ts";
import { parseBeginPatch } from "./begin_patch.ts";
import { fromByteString, toByteString } from "./byte_string.ts";
import { accessFor, describeFile, fromBase64, namesOf, PREVIEW_SUMMARY } from "./changing.ts";
import { sideOf } from "./exact_hunks.ts";
import { preview } from "./fields.ts";
import { type FilePatch, invalidPatch, LENIENCIES } from "./hunks.ts";
import { PATCH_JOBS } from "./patch_jobs.ts";
import { rewriting } from "./rewriting.ts";
import { parseUnifiedDiff } from "./unified_diff.ts";

const jobs = rewriting(PATCH_JOBS);

const input = z.strictObject({
  patch: z.string().describe("A unified diff, or the `*** Begin Patch` format."),
  strip: z.int().min(0).optional().describe("Leading folders to drop from names. a/ and b/ go by default."),
  encoding: z.string().optional().describe("The files', as for read. base64: the patch's."),
  preview,
});

type Input = z.output<typeof input>;

/** The `patch` tool: apply a patch that adds, changes, moves or deletes any number of files, all or none. */
export const PatchTool = defineTool({
  name: "patch",
  description: "Apply a patch that adds, changes, moves or deletes files, all or none. Returns the files changed.",
  effect: "write",
  title: "Apply patch",
  keywords: "diff, hunk, git apply, change several files",
  joinsKeeper: true,
  input,
  cli: {
    positionals: ["patch"],
    stdin: "patch",
    stdinAsBytes: true,
    aliases: { p: "strip" },
    prepare,
    examples: ["hanzo fs patch < fix.diff", "git diff main topic | hanzo fs patch --preview"],
  },
  access: async (input, scope) => accessFor((await readPatch(input, scope)).changes, scope, input.preview),
  async call({ files, scope }, input) {
    const { preview } = input;
    const { changes, patches } = await readPatch(input, scope);
    const changed = await files.change(changes, { preview, checkSyntax: true });
    const touched = new Set(changed.files.filter((file) => file.operation !== "unchanged").map((file) => file.path));
    const listed = changed.files.filter((file) => file.operation !== "unchanged" || !touched.has(file.path));
    const data = { files: listed, diff: preview ? changed.diff : undefined };
    changed.notes.unshift(...leniencyNotes(patches));
    if (preview) return changeResult(changed, PREVIEW_SUMMARY, data, changed.diff);
    return changeResult(changed, "Applied the patch", data, listed.map(describeFile).join("\n"));
  },
});

async function prepare(typed: Data, _flags: Data, terminal: CliInput): Promise<Data> {
  if (typed.patch !== "-" && (typed.patch !== undefined || terminal.stdinIsTerminal)) return typed;
  const bytes = await terminal.readBytes?.("-");
  if (!bytes) return { ...typed, patch: await terminal.readText("-") };
  // No diff program writes UTF-16, but PowerShell saves their output in it.
  if (bytes[0] >= 0xfe || bytes[0] === 0 || bytes[1] === 0) return { ...typed, patch: decodeDocument(bytes) };
  if (isUtf8(bytes)) return { ...typed, patch: decode(bytes, "utf-8") };
  if (typed.encoding !== undefined) throw invalidPatch("A patch that is not UTF-8 applies as bytes. Drop --encoding.");
  return { ...typed, patch: bytes.toBase64(), encoding: "base64" };
}

async function readPatch(input: Input, scope: Scope): Promise<{ changes: Change[]; patches: FilePatch[] }> {
  const pace = new Pace();
  if (input.patch.length > MAX_EDITED_IN_THREAD) await pace.rest();
  const isBase64 = input.encoding === "base64";
  const bytes = isBase64 ? fromBase64(input.patch) : await encode(input.patch, "utf-8");
  const reading = { isText: isUtf8(bytes), encoding: isBase64 ? undefined : input.encoding };
  if (pace.due) await pace.rest();
  let lines = toByteString(bytes).replace(/^\xef\xbb\xbf/, "").replace(/\n$/, "").split("\n");
  if (pace.due) await pace.rest();
  // A CR on the headings too means that the patch itself was saved with CRLF.
  const hasCrlf = lines.some((line) => /^(@@|\*\*\* |diff --git )/.test(line) && line.endsWith("\r")) &&
    !lines.some((line, at) => line.startsWith("+++ ") && !line.endsWith("\r") && lines[at + 1]?.startsWith("@@"));
  if (hasCrlf) lines = await pace.map(lines, (line) => line.replace(/\r$/, ""));
  const first = lines.find((line) => /^(@@|diff )/.test(line) || line.trim() === "*** Begin Patch");
  const exists = (path: string): boolean =>
    scope.permissions.isPathAllowed(path) && lstatIfPresent(scope.permissions.resolveEntry(path)) !== undefined;
  const patches = first?.trim() === "*** Begin Patch"
    ? parseBeginPatch(decodeDocument(fromByteString(lines.join("\n")), "The patch"))
    : await parseUnifiedDiff(lines, exists, pace, input.strip);
  if (patches.length === 0) throw invalidPatch("The patch changes nothing. Give a unified diff, or `*** Begin Patch`.");
  for (const { diff, path, leniencies } of patches) {
    if (pace.due) await pace.rest();
    if (diff && hasCrlf) leniencies.push(LENIENCIES.crlf);
    if (diff && isBehindLink(path, scope)) leniencies.push(LENIENCIES.link);
  }
  const changes: Change[][] = [];
  for (const patch of inOrder(patches)) {
    if (pace.due) await pace.rest();
    changes.push(await changesOf(patch, reading, pace));
  }
  return { changes: changes.flat(), patches };
}

function isBehindLink(path: string, { permissions, workspace }: Scope): boolean {
  const isPlain = !/^~?\/|(^|\/)\.\.?\//.test(path);
  return isPlain && permissions.isPathAllowed(path) && permissions.resolve(path) !== childOf(workspace, path);
}

/** git writes a copy against its source as it was, and frees names before it uses them. A series keeps its order. */
function inOrder(patches: FilePatch[]): FilePatch[] {
  const seen = new Set<string>();
  const isSeries = patches.some(({ action, path, destination, diff }) => {
    const again = !diff || (seen.has(path) && action !== "copy") || seen.has(destination ?? "");
    if (action !== "copy") seen.add(path);
    if (destination !== undefined) seen.add(destination);
    return again;
  });
  const rank = ({ action, destination }: FilePatch): number =>
    action === "copy" ? 0 : isSeries ? 3 : action === "delete" ? 1 : destination ? 2 : 3;
  return patches.toSorted((a, b) => rank(a) - rank(b));
}

async function changesOf(file: FilePatch, reading: Reading, pace: Pace): Promise<Change[]> {
  const { action, path, destination = path, hunks = [], diff, executable } = file;
  const { encoding } = reading;
  if (action === "add") {
    const sides = diff?.map((it) => sideOf(it, "+")) ?? hunks.map(({ lines }) => lines.map((it) => `${it.slice(1)}\n`));
    if (pace.due) await pace.rest();
    const text = sides.map((lines) => lines.join("")).join("");
    if (pace.due) await pace.rest();
    const bytes = diff ? fromByteString(text) : await encode(text, "utf-8");
    const content = encoding === undefined ? bytes : await encode(decode(bytes, "utf-8"), encodingName(encoding));
    return [{ kind: "write", path, content, expectedSha256: null, executable: executable || undefined }];
  }
  // As in git, a folder goes with its last file.
  const prune: Change[] = diff ? [{ kind: "prune", path }] : [];
  if (action === "delete") return [...checkContent(file, reading), { kind: "remove", path, fileOnly: true }, ...prune];
  const rewrite: Rewrite["rewrite"] = (bytes, means) =>
    hunks.length > 0
      ? jobs.applyHunks(means, bytes, { path: destination, encoding, known: means.known }, path, hunks)
      : patched(file, bytes, reading, means);
  const edit: Change[] = hunks.length > 0 || diff?.length || executable !== undefined
    ? [{ kind: "rewrite", path: destination, encoding, executable, rewrite }]
    : [];
  if (destination === path) return edit;
  if (action === "copy") return [{ kind: "copy", path, destination, fileOnly: true }, ...edit];
  return [{ kind: "move", path, destination, fileOnly: true }, ...edit, ...prune];
}

async function patched(file: FilePatch, bytes: Uint8Array, reading: Reading, means: RewriteMeans): Promise<Uint8Array> {
  if (file.diff!.length === 0) return bytes;
  const applied = await jobs.applyUnified(means, bytes, file, reading);
  file.leniencies.push(...applied.leniencies);
  return applied.bytes;
}

/** A deletion goes ahead only if the file holds just what the patch says. */
function checkContent(file: FilePatch, reading: Reading): Change[] {
  const { path, diff, verbatim, leniencies } = file;
  if (!diff) return [];
  if (diff.length === 0 && !verbatim) return leniencies.push(LENIENCIES.unstated), [];
  const rewrite = async (bytes: Uint8Array, means: RewriteMeans): Promise<Uint8Array> => {
    const rest = await patched(file, bytes, reading, means);
    // What is read as text leaves its byte order mark behind.
    const isMark = leniencies.includes(LENIENCIES.inexact) && /^(efbbbf|fffe|feff)$/.test(rest.subarray(0, 4).toHex());
    if (rest.length === 0 || isMark) return bytes;
    throw new ToolError("patch_conflict", `${path} holds more than the patch deletes, so nothing was changed.`);
  };
  return [{ kind: "rewrite", path, rewrite }];
}

function leniencyNotes(patches: FilePatch[]): string[] {
  return Object.values(LENIENCIES).flatMap((leniency) => {
    const paths = patches.filter(({ leniencies }) => leniencies.includes(leniency)).map(({ path }) => path);
    return paths.length > 0 ? `Leniency for ${namesOf(paths)}: ${leniency}.` : [];
  });
}
