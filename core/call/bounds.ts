import { messageOf } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import { Pace } from "../base/sleep.ts";
import { byteLength, ends } from "../base/utf8.ts";
import { outputFolder } from "../os/state.ts";
import { concatBytes, writeAll } from "../os/stdio.ts";
import type { Scope } from "../policy/scope.ts";

const MAX_MESSAGE_BYTES = 8000;
/** Room for the note that says what was cut, and for an error's heading. */
const NOTE_BYTES = 400;
const NOTE_LINES = 6;
const KEPT_OUTPUTS = 50;
const CUT_NOTE = /^\[… \d+ of \d+ bytes cut\. (The read tool can page through [^:\n]{1,40}: (.+))\]$/gm;
const LEADING_NOTES = 2;
const SLICE_LENGTH = 2 * 1024 * 1024;

/** Holds a reply to `max_output_bytes` when a model reads it, and to its client's limits. A person gets everything. */
export async function boundOutcome(outcome: Outcome, scope: Scope): Promise<Outcome> {
  if (scope.driver !== "model") return outcome;
  const { errorBytes = Infinity, lines = Infinity } = scope.replyLimits ?? {};
  const bytes = scope.settings.max_output_bytes;
  if (outcome.ok) return { ...outcome, text: await boundText(outcome.text, bytes, lines, scope) };
  const limit = Math.min(bytes, errorBytes);
  const message = await boundText(outcome.error.message, Math.min(MAX_MESSAGE_BYTES, limit / 2), lines / 2, scope);
  const room = limit - byteLength(`Error (${outcome.error.code}): ${message}\n`);
  const text = await boundText(outcome.text, room, lines - message.split("\n").length, scope);
  return { ...outcome, error: { ...outcome.error, message }, text };
}

/** Keeps the head and the tail, and saves the whole text where `read` can page through it. */
async function boundText(text: string, limit: number, lines: number, scope: Scope): Promise<string> {
  const savedEarlier = scope.replyLimits ? placesIn(text, scope) : [];
  if (text.length <= limit) {
    // Half of a surrogate pair makes a model's API refuse the whole request.
    const whole = leadOf(savedEarlier) + text.toWellFormed();
    const fits = whole.length * 3 <= limit || byteLength(whole) <= limit;
    if (fits && (whole.length < lines || whole.split("\n", lines + 1).length <= lines)) return whole;
  }
  const pace = new Pace();
  await pace.rest();
  const slices = await pace.map(slicesOf(text), (slice) => new TextEncoder().encode(slice));
  const size = slices.reduce((sum, { length }) => sum + length, 0);
  const where = await save(slices, savedEarlier.length ? "this reply" : "all of it", scope);
  const lead = scope.replyLimits ? leadOf([where, ...savedEarlier]) : "";
  const room = limit - byteLength(lead) - Math.max(NOTE_BYTES, byteLength(where) + 60);
  // The middle is left out only where neither end could reach it.
  const kept = Math.ceil(limit / SLICE_LENGTH) + 1;
  const bytes = concatBytes(slices.filter((_, index) => index < kept || index >= slices.length - kept));
  const [head, tail] = ends(bytes, bytes, Math.floor(room / 2), Math.floor((lines - NOTE_LINES) / 2));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const note = `[… ${size - head.length - tail.length} of ${size} bytes cut. ${where}]`;
  return `${lead}${decoder.decode(head)}\n${note}\n${decoder.decode(tail)}`;
}

function* slicesOf(text: string): Generator<string> {
  for (let start = 0, end; start < text.length; start = end) {
    end = start + SLICE_LENGTH;
    if (text.codePointAt(end - 1)! > 0xffff) end++;
    yield text.slice(start, end);
  }
}

/** Where the outputs that a tool has cut were saved. */
function placesIn(text: string, { home, workspace }: Scope): string[] {
  if (!text.includes(" bytes cut. ")) return [];
  const folder = `${outputFolder(home, workspace).path}/`;
  return [...text.matchAll(CUT_NOTE)].filter(([, , path]) => path.startsWith(folder)).map(([, where]) => where);
}

/** A client may cut a reply again, in its middle or at its end, so the way to the rest comes first. */
function leadOf(places: string[]): string {
  return places.slice(0, LEADING_NOTES).map((where) => `[Output was cut. ${where}]\n`).join("");
}

async function save(slices: Uint8Array[], what: string, scope: Scope): Promise<string> {
  const folder = outputFolder(scope.home, scope.workspace);
  const name = `${Date.now().toString(36)}-${crypto.randomUUID().slice(0, 4)}.txt`;
  try {
    using file = folder.open(name, { write: true, createNew: true });
    await new Pace().map(slices, (slice) => writeAll(file, slice));
    for (const old of folder.list().sort().slice(0, -KEPT_OUTPUTS)) folder.remove(old);
    return `The read tool can page through ${what}: ${folder.pathOf(name)}`;
  } catch (error) {
    folder.discard(name);
    return `Ask for less, since the rest could not be saved: ${messageOf(error).slice(0, 100)}`;
  }
}
