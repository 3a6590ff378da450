import * as z from "zod";
import { freeName } from "../../core/kit/files.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { capture, MAX_SIDE } from "./capture.ts";
import { type Area, type DesktopWindow, findWindow, type Size } from "./desktop.ts";
import { withDesktop } from "./open_desktop.ts";
import { spaceField, toScreenArea, viewOf } from "./view.ts";

const DEFAULT_NAME = "screen.png";

/** The `computer_screenshot` tool: take a picture of the desktop's screen, a region or a window. */
export const ComputerScreenshotTool = defineTool({
  name: "computer_screenshot",
  description: "Take a picture of the desktop's screen, a region or a window. Returns the image, scaled to suit a " +
    "model, or saves it if given a path. computer_act's coordinates then count that image's pixels.",
  effect: "write",
  title: "Screenshot desktop",
  keywords: "capture the screen, display, monitor, see, desktop, my screen, whole screen, on screen",
  input: z.strictObject({
    window: z.string().min(1).optional().describe("A window's id, or text in its title."),
    region: z.array(z.int().min(0)).length(4).refine(([, , ...size]) => !size.includes(0), "must not be empty")
      .optional().describe("x, y, width and height: to look closer."),
    space: spaceField,
    max_size: z.int().min(16).max(MAX_SIDE).optional().describe("The image's longest side."),
    path: z.string().regex(/\.png$/i, "must end in .png").optional().describe("Where to save it."),
  }).refine(({ window, region }) => !(window && region), "give window or region, not both"),
  cli: {
    positionals: ["path"],
    prepare: ({ region, ...input }) => ({
      ...input,
      ...region !== undefined && { region: String(region).replace(/[[\]]/g, "").split(",") },
    }),
    examples: [
      "hanzo computer screenshot --window Calculator",
      "hanzo computer screenshot top.png --region 0,0,800,100",
    ],
  },
  access: ({ path }, { driver }) => ({ write: path ? [path] : driver === "person" ? [DEFAULT_NAME] : [] }),
  call: (context, { window, region, space, max_size, path }) =>
    withDesktop(context, async (desktop) => {
      const screen = await desktop.size();
      let area = window ? onScreen(await findWindow(desktop, window), screen) : undefined;
      if (region) {
        const [x, y, width, height] = region;
        area = toScreenArea(viewOf(context, desktop, screen, space), { x, y, width, height });
      }
      path ??= context.scope.driver === "person" ? freeName(context.files, DEFAULT_NAME) : undefined;
      return await capture(context, desktop, screen, { area, maxSize: max_size, path });
    }),
});

function onScreen(window: DesktopWindow, screen: Size): Area {
  const [x, y] = [Math.max(0, window.x), Math.max(0, window.y)];
  const width = Math.min(screen.width, window.x + window.width) - x;
  const height = Math.min(screen.height, window.y + window.height) - y;
  if (width > 0 && height > 0) return { x, y, width, height };
  throw new ToolError("window_not_found", `The window ${window.id} is off the screen.`);
}
