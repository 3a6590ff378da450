import { createRequire } from "node:module";
import type * as Playwright from "playwright-core";
import { assetPath } from "../../../core/kit/package.ts";
import { withProcessVariables } from "../../../core/kit/system.ts";
import { PLAYWRIGHT } from "../package.ts";

/** Without these it would load optional addons from any folder above its own, such as /tmp. */
const NO_ADDONS = { WS_NO_BUFFER_UTIL: "1", WS_NO_UTF_8_VALIDATE: "1" };

/** Loads the embedded library. The first call takes most of a second. */
export function playwright(): typeof Playwright {
  const entry = `${assetPath(PLAYWRIGHT)}/index.js`;
  return withProcessVariables(NO_ADDONS, () => createRequire(entry)(entry));
}
