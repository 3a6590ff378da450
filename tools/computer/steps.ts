import * as z from "zod";
import { sleep } from "../../core/kit/tool.ts";
import type { Desktop, Point } from "./desktop.ts";
import { MODIFIERS, parseChords } from "./keys.ts";

const POINTING = ["x", "y", "modifiers"];

/** The inputs that each action takes, and those of them that it needs. */
const ACTIONS = {
  move: { takes: ["x", "y"], needs: ["x"] },
  click: { takes: [...POINTING, "button", "count"], needs: [] },
  double_click: { takes: [...POINTING, "button"], needs: [] },
  drag: { takes: [...POINTING, "button", "to_x", "to_y"], needs: ["to_x", "to_y"] },
  scroll: { takes: [...POINTING, "dx", "dy"], needs: [] },
  type: { takes: ["text"], needs: ["text"] },
  press: { takes: ["key"], needs: ["key"] },
  wait: { takes: ["seconds"], needs: ["seconds"] },
};

const DRAG_STEPS = 8;
const notches = z.int().min(-100).max(100).optional();

const stepFields = {
  action: z.enum(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]).describe("What to do."),
  x: z.number().optional().describe("With y: where. By default, where the pointer is."),
  y: z.number().optional().describe("See x."),
  to_x: z.number().optional().describe("drag: with to_y, where to let go."),
  to_y: z.number().optional().describe("See to_x."),
  button: z.enum(["left", "middle", "right"]).optional().describe("left by default."),
  count: z.int().min(1).max(3).optional().describe("click: how many times."),
  modifiers: z.array(z.enum(MODIFIERS)).optional().describe("click, drag, scroll: keys to hold."),
  dx: notches.describe("scroll: notches of the wheel to the right."),
  dy: notches.describe("scroll: notches of the wheel down."),
  text: z.string().min(1).max(10_000).regex(/^(?:[\t\r\n]|\P{Cc})*$/u, "must hold no control characters").optional()
    .describe("type: any text."),
  key: z.string().max(1000).optional().describe("press: such as Enter or ctrl+s. Spaces separate several."),
  seconds: z.number().gt(0).max(30).optional().describe("wait: how long."),
};

export const stepSchema = z.strictObject(stepFields).superRefine((step, issues) => {
  const fail = (message: string): void => issues.addIssue({ code: "custom", message });
  const { takes, needs } = ACTIONS[step.action];
  const given = Object.keys(step).filter((key) => key !== "action");
  for (const key of given) if (!takes.includes(key)) fail(`${step.action} does not take ${key}`);
  for (const key of needs) if (!given.includes(key)) fail(`${step.action} needs ${key}`);
  if (given.includes("x") !== given.includes("y")) fail("x and y go together");
  if (step.action === "scroll" && !step.dx && !step.dy) fail("scroll needs dx or dy");
});

export type DesktopAction = z.output<typeof stepSchema>;

/** Checks a step's coordinates and keys, and returns the work itself. Nothing has moved yet. */
export function plan(
  step: DesktopAction,
  desktop: Desktop,
  onScreen: (point: Point) => Point,
  signal: AbortSignal,
): () => Promise<void> {
  const { action, button = "left", count = 1, modifiers = [], dx = 0, dy = 0 } = step;
  const at = step.x === undefined ? undefined : onScreen({ x: step.x, y: step.y! });
  const to = action === "drag" ? onScreen({ x: step.to_x!, y: step.to_y! }) : undefined;
  const chords = action === "press" ? parseChords(step.key!) : [];
  return async () => {
    if (at) await desktop.move(at);
    switch (action) {
      case "click":
      case "double_click":
        return await desktop.click(button, action === "click" ? count : 2, modifiers);
      case "drag":
        return await desktop.drag(pathBetween(at ?? await desktop.pointer(), to!), button, modifiers);
      case "scroll":
        return await desktop.scroll(dx, dy, modifiers);
      case "type":
        return await desktop.type(step.text!);
      case "press":
        return await desktop.press(chords);
      case "wait":
        return await sleep(step.seconds! * 1000, signal);
    }
  };
}

/** Programs take one jump for a click somewhere else, and not for a drag. */
function pathBetween(from: Point, to: Point): Point[] {
  const along = (start: number, end: number, index: number): number =>
    Math.round(start + (end - start) * (index + 1) / DRAG_STEPS);
  return Array.from({ length: DRAG_STEPS }, (_, i) => ({ x: along(from.x, to.x, i), y: along(from.y, to.y, i) }));
}
