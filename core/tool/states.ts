import { messageOf, ToolError } from "../base/error.ts";
import { lstatIfPresent, parentOf, statIfPresent } from "../os/paths.ts";
import { StateFolder, withFileLock } from "../os/state.ts";
import { decodeDocument } from "../os/text.ts";

export type ToolStates = Readonly<Record<string, boolean>>;

/** States that last only as long as this process. */
const unsaved = new Map<string, boolean>();

function statesPath(home: string): string {
  return `${home}/mcp/tool_states.json`;
}

/** Read at every call, so that disabling a tool reaches a server that is already running. */
export function readStates(home: string): ToolStates {
  return { ...readSaved(statesPath(home)), ...Object.fromEntries(unsaved) };
}

export function setState(home: string, name: string, enabled: boolean, persist = true): void {
  if (!persist) return void unsaved.set(name, enabled);
  unsaved.delete(name);
  const folder = new StateFolder(`${home}/mcp`).create();
  withFileLock(folder.pathOf("tool_states.lock"), () => {
    const states = { ...readSaved(statesPath(home)), [name]: enabled };
    folder.write("tool_states.json", `${JSON.stringify(states, null, 2)}\n`);
  });
}

/** The folder's time of change when the file was last found missing. */
let absent: { path: string; changed: number } | undefined;

/** Deno throws for a missing file, which is a tenth of a small call. An unchanged folder tells the same. */
function isAbsent(path: string): boolean {
  const now = Date.now();
  const folder = statIfPresent(parentOf(path));
  if (!folder) return true;
  const changed = Number(folder.ctime ?? NaN);
  if (absent?.path === path && absent.changed === changed) return true;
  if (statIfPresent(path)) return false;
  // Another change within one tick of the file system's clock would leave the time as it is.
  const tick = changed % 1000 ? 100 : 2000;
  absent = now - changed > tick && !lstatIfPresent(path) ? { path, changed } : undefined;
  return true;
}

/** A damaged file is an error, since ignoring it would enable what the user has disabled. */
function readSaved(path: string): ToolStates {
  if (isAbsent(path)) return {};
  try {
    const states: unknown = JSON.parse(decodeDocument(Deno.readFileSync(path)).trim() || "{}");
    const isObject = typeof states === "object" && states !== null && !Array.isArray(states);
    if (isObject && Object.values(states).every((state) => typeof state === "boolean")) return states as ToolStates;
    throw new Error('expected names with true or false, as in {"browser": false}');
  } catch (error) {
    throw new ToolError("invalid_config", `${path} cannot be read (${messageOf(error)}). Repair or delete it.`);
  }
}
