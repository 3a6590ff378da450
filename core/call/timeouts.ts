import { timeoutVariable } from "../base/deadline.ts";
import { variable } from "../os/environment.ts";

const DEFAULT_SECONDS = 120;

/** The deadline in seconds, or null for none. `names` runs from the tool to its package; 0 turns a deadline off. */
export function timeoutFor(names: string[], configured: Record<string, number>, own?: number | null): number | null {
  const fromEnvironment = names.map((name) => variable(timeoutVariable(name))?.trim())
    .filter((text) => text && /^\d+(\.\d+)?$/.test(text)).map(Number);
  const fromConfig = names.filter((name) => Object.hasOwn(configured, name)).map((name) => configured[name]);
  return [...fromEnvironment, ...fromConfig, own === undefined ? DEFAULT_SECONDS : own][0] || null;
}
