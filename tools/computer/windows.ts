import * as z from "zod";
import { defineTool, sleep, ToolError } from "../../core/kit/tool.ts";
import { describeWindow, type Desktop, findWindow } from "./desktop.ts";
import { withDesktop } from "./open_desktop.ts";

const FOCUS_MS = 10_000;

/** The `computer_windows` tool. */
export const ComputerWindowsTool = defineTool({
  name: "computer_windows",
  description: "List the desktop's visible windows, or bring one to the front and give it the keyboard. " +
    "Returns each window's id, title, program, and its place in the screen's own pixels.",
  effect: "execute",
  title: "Desktop windows",
  keywords: "applications, programs, open, focus, switch, activate, open windows, open apps, running apps, " +
    "foreground, minimized",
  input: z.strictObject({
    focus: z.string().min(1).optional().describe("The window to focus: its id, or text in its title."),
  }),
  cli: { examples: ["hanzo computer windows", "hanzo computer windows --focus Calculator"] },
  access: ({ focus }) => focus ? { unconfined: "It decides which program gets the user's keystrokes." } : {},
  call: (context, { focus }) =>
    withDesktop(context, async (desktop) => {
      if (focus) await focusWindow(desktop, focus, context.signal);
      const windows = await desktop.windows();
      return { text: windows.map(describeWindow).join("\n") || "No window is open.", data: { windows } };
    }),
});

/** A window manager takes its time, and may refuse. Keys sent too soon would go to another program. */
async function focusWindow(desktop: Desktop, wanted: string, signal: AbortSignal): Promise<void> {
  const window = await findWindow(desktop, wanted);
  await desktop.focus(window);
  for (const end = Date.now() + FOCUS_MS; Date.now() < end; await sleep(50, signal)) {
    if ((await desktop.windows()).some(({ id, focused }) => id === window.id && focused)) return;
  }
  throw new ToolError("desktop_error", `The window ${window.id} did not take the focus. It may have a dialog open.`);
}
