import { messageOf } from "../base/error.ts";
import type { Outcome } from "../base/result.ts";
import { byteLength, characterStart } from "../base/utf8.ts";
import { outputFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";

const MAX_MESSAGE_BYTES = 8000;
/** Room for the note that says what was cut, and for an error's heading. */
const NOTE_BYTES = 400;
const KEPT_OUTPUTS = 50;

/** Holds a reply to `max_output_bytes` when a model reads it. A person gets everything. */
export function boundOutcome(outcome: Outcome, scope: Scope): Outcome {
  if (scope.driver !== "model") return outcome;
  const limit = scope.settings.max_output_bytes;
  if (outcome.ok) return { ...outcome, text: boundText(outcome.text, limit, scope) };
  const message = boundText(outcome.error.message, Math.min(MAX_MESSAGE_BYTES, limit / 2), scope);
  const room = limit - byteLength(`Error (${outcome.error.code}): ${message}\n`);
  return { ...outcome, error: { ...outcome.error, message }, text: boundText(outcome.text, room, scope) };
}

/** Keeps the head and the tail, and saves the whole text where `read` can page through it. */
export function boundText(text: string, limit: number, scope: Scope): string {
  if (text.length * 3 <= limit) return text;
  const bytes = new TextEncoder().encode(text);
  if (bytes.length <= limit) return text;
  const where = save(bytes, scope);
  const half = Math.max(0, Math.floor((limit - Math.max(NOTE_BYTES, byteLength(where) + 60)) / 2));
  const head = bytes.subarray(0, characterStart(bytes, half, -1));
  const tail = bytes.subarray(characterStart(bytes, bytes.length - half, 1));
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const note = `[… ${bytes.length - head.length - tail.length} of ${bytes.length} bytes cut. ${where}]`;
  return `${decoder.decode(head)}\n${note}\n${decoder.decode(tail)}`;
}

function save(bytes: Uint8Array, scope: Scope): string {
  const folder = outputFolder(scope.home, scope.workspace);
  const name = `${Date.now().toString(36)}-${crypto.randomUUID().slice(0, 4)}.txt`;
  try {
    folder.write(name, bytes);
    for (const old of folder.list().sort().slice(0, -KEPT_OUTPUTS)) folder.remove(old);
    return `The read tool can page through all of it: ${folder.pathOf(name)}`;
  } catch (error) {
    return `Ask for less, since the rest could not be saved: ${messageOf(error).slice(0, 100)}`;
  }
}
