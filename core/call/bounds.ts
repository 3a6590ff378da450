import { messageOf } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import { byteLength, ends } from "../base/utf8.ts";
import { outputFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";

const MAX_MESSAGE_BYTES = 8000;
/** Room for the note that says what was cut, and for an error's heading. */
const NOTE_BYTES = 400;
const NOTE_LINES = 6;
const KEPT_OUTPUTS = 50;
const CUT_NOTE = /^\[… \d+ of \d+ bytes cut\. (The read tool can page through [^:\n]{1,40}: (.+))\]$/gm;
const LEADING_NOTES = 2;

/** Holds a reply to `max_output_bytes` when a model reads it, and to its client's limits. A person gets everything. */
export function boundOutcome(outcome: Outcome, scope: Scope): Outcome {
  if (scope.driver !== "model") return outcome;
  const { errorBytes = Infinity, lines = Infinity } = scope.replyLimits ?? {};
  const bytes = scope.settings.max_output_bytes;
  if (outcome.ok) return { ...outcome, text: boundText(outcome.text, bytes, lines, scope) };
  const limit = Math.min(bytes, errorBytes);
  const message = boundText(outcome.error.message, Math.min(MAX_MESSAGE_BYTES, limit / 2), lines / 2, scope);
  const room = limit - byteLength(`Error (${outcome.error.code}): ${message}\n`);
  const text = boundText(outcome.text, room, lines - message.split("\n").length, scope);
  return { ...outcome, error: { ...outcome.error, message }, text };
}

/** Keeps the head and the tail, and saves the whole text where `read` can page through it. */
function boundText(given: string, limit: number, lines: number, scope: Scope): string {
  // Half of a surrogate pair makes a model's API refuse the whole request.
  const text = given.toWellFormed();
  const savedEarlier = scope.replyLimits ? placesIn(text, scope) : [];
  const whole = leadOf(savedEarlier) + text;
  const fits = whole.length * 3 <= limit || byteLength(whole) <= limit;
  if (fits && (whole.length < lines || whole.split("\n", lines + 1).length <= lines)) return whole;
  const bytes = new TextEncoder().encode(text);
  const where = save(bytes, savedEarlier.length ? "this reply" : "all of it", scope);
  const lead = scope.replyLimits ? leadOf([where, ...savedEarlier]) : "";
  const room = limit - byteLength(lead) - Math.max(NOTE_BYTES, byteLength(where) + 60);
  const [head, tail] = ends(bytes, bytes, Math.floor(room / 2), Math.floor((lines - NOTE_LINES) / 2));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const note = `[… ${bytes.length - head.length - tail.length} of ${bytes.length} bytes cut. ${where}]`;
  return `${lead}${decoder.decode(head)}\n${note}\n${decoder.decode(tail)}`;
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

function save(bytes: Uint8Array, what: string, scope: Scope): string {
  const folder = outputFolder(scope.home, scope.workspace);
  const name = `${Date.now().toString(36)}-${crypto.randomUUID().slice(0, 4)}.txt`;
  try {
    folder.write(name, bytes);
    for (const old of folder.list().sort().slice(0, -KEPT_OUTPUTS)) folder.remove(old);
    return `The read tool can page through ${what}: ${folder.pathOf(name)}`;
  } catch (error) {
    return `Ask for less, since the rest could not be saved: ${messageOf(error).slice(0, 100)}`;
  }
}
