import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

export const browserSection = setting(
  z.strictObject({
    executable_path: setting(z.string().check(z.minLength(1)), "Chrome, Chromium or Edge. Found by default."),
    cdp_endpoint: setting(
      z.string().check(z.regex(/^(http|ws)s?:\/\/./, "must start with http://, https://, ws:// or wss://")),
      "A running browser to attach to, in place of starting one.",
    ),
    headless: setting(z.boolean(), "false shows the browser's window."),
    sandbox: setting(z.boolean(), "Chromium's own sandbox: true requires it. By default it is on wherever it can run."),
    args: setting(z.array(z.string()), "More command-line switches for the browser."),
    action_timeout: setting(z.number().check(z.gt(0)), "Seconds to wait for an element to be ready. 10 by default."),
  }),
  "Which browser to drive, and how.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    browser?: z.output<typeof browserSection>;
  }
}
