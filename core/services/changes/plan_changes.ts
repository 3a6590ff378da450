import { ToolError } from "../../base/error.ts";
import { Pace } from "../../base/sleep.ts";
import { encode } from "../../os/encoding.ts";
import { isWithin, parentOf } from "../../os/paths.ts";
import { kindOf, MAX_WHOLE_FILE_BYTES } from "../files.ts";
import { meansOf } from "../offload.ts";
import type { Content, PlannedAction, Put } from "./action.ts";
import type { Change, Edit, Remove, Rewrite, Rewritten, Transfer, Write } from "./change.ts";
import { editBytes } from "./edit_bytes.ts";
import { fingerprint, isSha256, sha256 } from "./fingerprint.ts";
import type { Found, Plan } from "./plan.ts";

const READ_AT_ONCE = 4 * 1024 * 1024;

/** A write whose content is already in a draft beside the target. */
export interface StagedWrite extends Omit<Write, "kind" | "content"> {
  kind: "staged";
  draft: string;
}

/** A file, link or folder that is ready in a draft on the same file system, for a path that is empty by then. */
export interface Placement {
  kind: "place";
  path: string;
  draft: string;
}

export async function planChanges(plan: Plan, changes: readonly (Change | StagedWrite | Placement)[]): Promise<void> {
  // An edit may take away the very bytes that showed a file's encoding to the next.
  const encodings = new Map<string, string>();
  const pace = new Pace(plan.files.signal);
  const pruned: string[] = [];
  for (const change of changes) {
    if (pace.due) await pace.rest();
    // A file may take the name of a folder that has just been emptied.
    const taken = change.kind === "write" ? change.path : "destination" in change ? change.destination : undefined;
    if (pruned.length > 0 && taken && plan.find(plan.entry(taken))?.kind === "folder") planPruning(plan, pruned);
    if (change.kind === "prune") pruned.push(parentOf(plan.entry(change.path)));
    else if (change.kind === "mkdir") plan.addFolder(plan.target(change.path), false);
    else if (change.kind === "write" || change.kind === "staged") await planWrite(plan, change);
    else if (change.kind === "place") await planPlacement(plan, change);
    else if (change.kind === "edit") await planEdit(plan, change, encodings);
    else if (change.kind === "rewrite") await planRewrite(plan, change, encodings);
    else if (change.kind === "remove") await planRemove(plan, change);
    else await planTransfer(plan, change);
  }
  planPruning(plan, pruned);
  plan.dropUnsureFingerprints();
  if (changes.length > 1 && plan.steps.some((step) => step.kind === "put" && !step.staged && !isSha256(step.after))) {
    throw new ToolError("invalid_input", "A folder must be copied in a change of its own.");
  }
}

/** Gives a file new content. Several writes to one file become one step. */
export async function planPut(
  plan: Plan,
  path: string,
  content: Content,
  extra: Partial<PlannedAction & Put> = {},
): Promise<void> {
  const { signal } = plan.files;
  const found = plan.find(path);
  const after = await sha256(content, signal);
  const size = typeof content === "string" ? Deno.statSync(content).size : content.length;
  const last = plan.steps[plan.lastStepAt(path)];
  if (last?.kind === "put" && last.path === path) {
    // A new file that was to be a copy still gets its source's mode.
    const copied = last.before === null && !last.staged && typeof last.content === "string" ? found?.mode : undefined;
    Object.assign(last, {
      content,
      after,
      size,
      staged: extra.staged,
      encoding: extra.encoding,
      mode: extra.mode ?? last.mode ?? copied,
    });
    return;
  }
  plan.addFolder(parentOf(path), true);
  const previous = extra.previous ?? found?.content;
  const before = previous === undefined ? null : await sha256(previous, signal);
  const previous_mode = found?.mode;
  const saved = found?.info?.size;
  plan.steps.push({ kind: "put", path, before, after, previous_mode, content, size, saved, ...extra, previous });
}

/** Checks a write's target, and returns its real path. */
export async function checkWrite(plan: Plan, change: Pick<Write, "path" | "expectedSha256">): Promise<string> {
  if (change.path.endsWith("/")) throw new ToolError("not_a_file", `${change.path} names a folder, not a file.`);
  const path = plan.target(change.path);
  const found = plan.find(path);
  if (found) requireFile(change.path, found);
  await checkDigest(plan, change, found?.content);
  return path;
}

async function planWrite(plan: Plan, change: Write | StagedWrite): Promise<void> {
  const path = await checkWrite(plan, change);
  if (change.kind === "staged") return await planPut(plan, path, change.draft, { staged: true });
  const content = typeof change.content === "string" ? await encode(change.content, "utf-8") : change.content;
  await planPut(plan, path, content, { mode: change.mode ?? modeFor(change, plan.find(path)) });
}

/** Only those who may read a file come to run it, so that nobody gains access to it. */
function modeFor({ executable }: Pick<Write, "executable">, found?: Found): number | undefined {
  if (executable === undefined) return undefined;
  const mode = found?.mode ?? 0o666 & ~Deno.umask();
  return executable ? mode | (mode & 0o444) >> 2 : mode & ~0o111;
}

function planPruning(plan: Plan, folders: string[]): void {
  const { workspace, permissions } = plan.files.scope;
  const isKept = (path: string): boolean =>
    !isWithin(workspace, path) || [workspace, ...permissions.allowedPaths].includes(path) ||
    !permissions.isPathAllowed(path, "write") || !permissions.isPathAllowed(parentOf(path), "write");
  for (let path of [...new Set(folders.splice(0))].sort().reverse()) {
    for (; !isKept(path); path = parentOf(path)) {
      const found = plan.find(path);
      if (found?.kind !== "folder" || plan.namesIn(path, found).length > 0) break;
      plan.steps.push({ kind: "rmdir", path, implied: true, mode: found.mode });
    }
  }
}

async function planPlacement(plan: Plan, { path: given, draft }: Placement): Promise<void> {
  const path = plan.entry(given);
  if (plan.find(path)) throw new ToolError("already_exists", `${given} already exists.`);
  const size = await plan.checkTree({ kind: "other", content: draft }, [path]);
  plan.addFolder(parentOf(path), true);
  const after = await fingerprint(draft, plan.files.signal);
  plan.steps.push({ kind: "put", path, before: null, after, content: draft, size, staged: true });
}

/** The real path and the bytes of a file that is to be changed in part. */
async function readWhole(plan: Plan, change: Edit | Rewrite): Promise<[path: string, bytes: Uint8Array]> {
  const path = plan.target(change.path);
  const found = existing(plan, change.path, path);
  requireFile(change.path, found);
  if ((found.info?.size ?? 0) > MAX_WHOLE_FILE_BYTES) {
    throw new ToolError(
      "file_too_large",
      `${change.path} is over the limit of ${MAX_WHOLE_FILE_BYTES} bytes for an edit.`,
    );
  }
  const { content, info } = found;
  const read = (real: string): Uint8Array | Promise<Uint8Array> =>
    info!.size > READ_AT_ONCE ? plan.files.readLarge(real) : Deno.readFileSync(real);
  const previous = typeof content === "string" ? await read(content) : content!;
  await checkDigest(plan, change, previous);
  return [path, previous];
}

async function planRewrite(plan: Plan, change: Rewrite, encodings: Map<string, string>): Promise<void> {
  const [path, previous] = await readWhole(plan, change);
  const { files } = plan;
  const mode = modeFor(change, plan.find(path));
  const result = await change.rewrite(previous, {
    ...meansOf(files),
    signal: files.signal,
    known: encodings.get(path),
  });
  const { bytes, encoding }: Rewritten = result instanceof Uint8Array ? { bytes: result } : result;
  if (encoding) encodings.set(path, encoding);
  await planPut(plan, path, bytes, { previous, mode, encoding: encoding ?? change.encoding });
}

async function planEdit(plan: Plan, change: Edit, encodings: Map<string, string>): Promise<void> {
  const [path, previous] = await readWhole(plan, change);
  const edit = { ...change, edit: change.edit.bind(change) };
  const { bytes, encoding } = await editBytes(edit, previous, encodings.get(path), plan.files.signal);
  encodings.set(path, encoding!);
  await planPut(plan, path, bytes, { previous, mode: change.mode, encoding });
}

async function planRemove(plan: Plan, change: Remove): Promise<void> {
  const path = plan.entry(change.path);
  const found = existing(plan, change.path, path);
  refuseRoot(plan, change.path, path);
  await checkEntryDigest(plan, change, found);
  plan.steps.push({ kind: "remove", path, previous: found.content, saved: await plan.checkTree(found, [path]) });
}

async function planTransfer(plan: Plan, change: Transfer): Promise<void> {
  const { files } = plan;
  const moving = change.kind === "move";
  const path = moving ? plan.entry(change.path) : files.resolve(change.path);
  const source = existing(plan, change.path, path);
  const destination = moving ? plan.entry(change.destination) : plan.target(change.destination);
  if (isWithin(path, destination) || isWithin(destination, path)) {
    throw new ToolError(
      "invalid_input",
      `${change.path} and ${change.destination} are the same, or one holds the other.`,
    );
  }
  if (moving) refuseRoot(plan, change.path, path);
  await checkEntryDigest(plan, change, source);
  const size = await plan.checkTree(source, moving ? [path, destination] : [destination], moving ? [] : [path]);
  const obstacle = moving && isRespelling(path, destination, source, plan) ? undefined : plan.find(destination);
  if (obstacle) checkOverwrite(change, source, obstacle);
  if (!moving && source.kind === "file") {
    if (obstacle) requireFile(change.destination, obstacle);
    return await planPut(plan, destination, source.content!);
  }
  if (!moving && (source.kind === "other" || !source.content)) requireFile(change.path, source);
  if (obstacle) {
    refuseRoot(plan, change.destination, destination);
    const saved = await plan.checkTree(obstacle, [destination]);
    const replaced = moving && obstacle.kind === "file";
    plan.steps.push({ kind: "remove", path: destination, replaced, previous: obstacle.content, saved });
  }
  plan.addFolder(parentOf(destination), true);
  const after = source.content && await fingerprint(source.content, files.signal);
  if (moving) plan.steps.push({ kind: "move", path, destination, after });
  else plan.steps.push({ kind: "put", path: destination, before: null, after: after!, content: source.content, size });
}

/** `a` to `A`, on a file system that ignores case. */
function isRespelling(path: string, destination: string, source: Found, plan: Plan): boolean {
  return path.toLowerCase() === destination.toLowerCase() && source.info !== undefined &&
    source.info.ino === plan.find(destination)?.info?.ino && (source.kind === "folder" || source.info.nlink === 1);
}

function checkOverwrite({ destination, overwrite }: Transfer, source: Found, obstacle: Found): void {
  const sameKind = (source.kind === "folder") === (obstacle.kind === "folder");
  if (overwrite && sameKind) return;
  const remedies = [
    ...sameKind ? ["pass overwrite to replace it"] : [],
    obstacle.kind === "folder" ? "end the destination with / to go inside it" : "choose another name",
  ];
  throw new ToolError("already_exists", `${destination} already exists: ${remedies.join(", or ")}.`);
}

function existing(plan: Plan, given: string, real: string): Found {
  const found = plan.find(real);
  if (!found) throw plan.files.notFound(given, real);
  return found;
}

function requireFile(given: string, { kind, info }: Found): void {
  if (kind === "file") return;
  throw new ToolError("not_a_file", `${given} is ${info ? kindOf(info) : "a folder"}, not a regular file.`);
}

function refuseRoot({ files: { scope } }: Plan, given: string, real: string): void {
  if (![scope.workspace, scope.home, ...scope.permissions.allowedPaths].some((root) => isWithin(real, root))) return;
  throw new ToolError(
    "permission_denied",
    `${given} is or holds the workspace, an allowed path or hanzo's own folder.`,
  );
}

async function checkEntryDigest(plan: Plan, change: Remove | Transfer, found: Found): Promise<void> {
  if (change.fileOnly && found.kind === "folder") requireFile(change.path, found);
  if (change.expectedSha256 === undefined) return;
  requireFile(change.path, found);
  await checkDigest(plan, change, found.content);
}

async function checkDigest(
  plan: Plan,
  change: Pick<Write, "path" | "expectedSha256">,
  content?: Content,
): Promise<void> {
  const { path, expectedSha256: expected } = change;
  if (expected === undefined || (expected === null && content === undefined)) return;
  if (expected === null) throw new ToolError("stale_file", `${path} already exists, and was expected not to.`);
  if (content === undefined) throw new ToolError("stale_file", `${path} no longer exists.`);
  if (await sha256(content, plan.files.signal) === expected.toLowerCase()) return;
  throw new ToolError("stale_file", `${path} has changed since it was read. Read it again, and redo the change.`);
}
