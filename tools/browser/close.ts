import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { Session } from "./engine/session.ts";

/** The `browser_close` tool: close the browser, and forget its tabs, cookies, settings and unsaved downloads. */
export const BrowserCloseTool = defineTool({
  name: "browser_close",
  description: "Close the browser, and forget its tabs, cookies, settings and unsaved downloads. " +
    "The next browser call starts a fresh one. Returns whether one was running.",
  effect: "write",
  title: "Close browser",
  keywords: "quit, exit, shut down, reset, Chrome",
  stateful: true,
  input: z.strictObject({}),
  cli: { examples: ["hanzo browser close"] },
  async call(context) {
    const session = Session.of(context);
    const closed = session.running;
    await session.close();
    return { text: closed ? "The browser is closed." : "No browser was running.", data: { closed } };
  },
});
