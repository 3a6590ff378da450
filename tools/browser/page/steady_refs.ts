// Playwright gives an element a new ref whenever its name changes. A modal that hides the page from the accessibility
// tree takes every name away for a while, so this has an element get its earlier ref back along with its earlier name.
import type { Frame } from "playwright-core";
import { playwright } from "../engine/playwright.ts";
import type { Dom } from "./scripts.ts";

const ENGINE = "hanzo-steady-refs";
let registered: Promise<void> | undefined;

/** Call it before a browser is connected to. A selector engine is the one way into the world where refs are kept. */
export function registerSteadyRefs(): Promise<void> {
  return registered ??= playwright().selectors.register(ENGINE, `(${engine})()`, { contentScript: true });
}

/** Call it before a snapshot. A frame that has gone, or is going, needs nothing. */
export async function steadyRefs(frames: Frame[]): Promise<void> {
  await Promise.allSettled(frames.map((frame) => frame.locator(`${ENGINE}=`).count()));
}

/** Runs in the page, in a world that the page's own scripts cannot see. */
function engine(): object {
  const MAX_NAMES = 4;
  const { prototype } = (globalThis as Dom).Element;
  const given = new WeakMap<object, { role: string; name: string; ref: string }[]>();
  const install = (): void => {
    if (Object.hasOwn(prototype, "_ariaRef")) return;
    Object.defineProperty(prototype, "_ariaRef", {
      get() {
        return given.get(this)?.[0];
      },
      set(now) {
        const earlier = given.get(this) ?? [];
        const same = earlier.find(({ role, name }) => role === now.role && name === now.name);
        if (same) now.ref = same.ref;
        given.set(this, [now, ...earlier.filter((it) => it !== same)].slice(0, MAX_NAMES));
      },
    });
  };
  return { query: () => (install(), null), queryAll: () => (install(), []) };
}
