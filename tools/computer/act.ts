import * as z from "zod";
import { oneOrSeveral } from "../../core/kit/input.ts";
import { type Data, defineTool, passedOn, sleep, toToolError } from "../../core/kit/tool.ts";
import { capture } from "./capture.ts";
import { withDesktop } from "./open_desktop.ts";
import { plan, stepSchema } from "./steps.ts";
import { spaceField, toScreen, viewOf } from "./view.ts";

/** For programs to redraw before the screenshot. */
const REDRAW_MS = 300;

/** The `computer_act` tool: use the desktop's real mouse and keyboard. */
export const ComputerActTool = defineTool({
  name: "computer_act",
  description: "Use the desktop's real mouse and keyboard: move, click, drag, scroll, type, or press keys. " +
    "Coordinates are pixels of the latest computer_screenshot. Keys go to the focused window. " +
    "Returns where the pointer is, and a new screenshot if asked.",
  effect: "execute",
  title: "Use mouse and keys",
  keywords: "click, native application, GUI, shortcut, hotkey, cursor, mouse, keyboard, keystroke, Ctrl, Alt, " +
    "desktop app, automate, type in an application",
  timeout: 300,
  input: oneOrSeveral(stepSchema, {
    space: spaceField,
    screenshot: z.boolean().optional().describe("Afterwards, return a picture of the whole screen."),
  }),
  cli: {
    positionals: ["action", "x", "y"],
    omit: ["screenshot"],
    prepare: fromWords,
    examples: [
      "hanzo computer act click 120 80",
      "hanzo computer act type 'Grüße'",
      "hanzo computer act press ctrl+s",
      "hanzo computer act drag 10 10 --to-x 200 --to-y 90 --space screen",
    ],
  },
  access: () => ({ unconfined: "The mouse and the keyboard reach every program on the desktop, beyond any sandbox." }),
  call: (context, { steps, space, screenshot }) =>
    withDesktop(context, async (desktop) => {
      const screen = await desktop.size();
      const works = steps.map((step) =>
        plan(step, desktop, (point) => toScreen(viewOf(context, desktop, screen, space), point), context.signal)
      );
      for (const [index, work] of works.entries()) {
        await work().catch((thrown) => {
          const { code, message } = toToolError(thrown);
          const where = works.length > 1 ? `Step ${index + 1} failed, and any before it were done. ` : "";
          throw passedOn({ code, message }, where + message, { data: { steps_done: index }, cause: thrown });
        });
      }
      const pointer = await desktop.pointer();
      const done = `Done. The pointer is at ${pointer.x},${pointer.y} in the screen's own pixels.`;
      const data = { steps_done: works.length, pointer };
      if (!screenshot) return { text: done, data };
      await sleep(REDRAW_MS, context.signal);
      const picture = await capture(context, desktop, screen);
      return { ...picture, text: `${done}\n${picture.text}`, data: { ...data, screenshot: picture.data } };
    }),
});

/** After type, press and wait comes their one value, and not a point. */
function fromWords(input: Data): Data {
  const { x, ...rest } = input;
  const name = { type: "text", press: "key", wait: "seconds" }[String(input.action)];
  return name && x !== undefined ? { ...rest, [name]: x } : input;
}
