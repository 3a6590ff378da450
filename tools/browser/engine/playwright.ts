import { createRequire } from "node:module";
import type * as Playwright from "playwright-core";
import { assetPath } from "../../../core/kit/package.ts";
import { PLAYWRIGHT } from "../package.ts";

/** Loads the embedded library. The first call takes most of a second. */
export function playwright(): typeof Playwright {
  const entry = `${assetPath(PLAYWRIGHT)}/index.js`;
  return createRequire(entry)(entry);
}
