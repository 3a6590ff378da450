// How the pixels of the latest screenshot map onto the screen.
import * as z from "zod";
import { fingerprint } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Area, Desktop, Point, Size } from "./desktop.ts";

export interface View {
  screen: Size;
  /** The part of the screen that the image shows. */
  area: Area;
  image: Size;
}

export const spaceField = z.enum(["screenshot", "screen"]).default("screenshot")
  .describe("Whose pixels the coordinates count: the latest screenshot's, or the screen's own.");

const VERSION = 1;

class Remembered {
  view?: View;
  close(): void {}
}

/** A model's view is its server's own. A person's is on disk, since each command is another process. */
export function remember(context: ToolContext, desktop: Desktop, view: View): void {
  if (context.scope.driver === "model") inMemory(context).view = view;
  else context.state.writeCache(recordName(context, desktop), VERSION, view, 'Give coordinates with space "screen".');
}

/** With no screenshot yet, coordinates are the screen's. */
export function viewOf(context: ToolContext, desktop: Desktop, screen: Size, space: "screenshot" | "screen"): View {
  const whole = { screen, area: { x: 0, y: 0, ...screen }, image: screen };
  if (space === "screen") return whole;
  const view = context.scope.driver === "model" ? inMemory(context).view : storedView(context, desktop);
  if (!view || (view.screen.width === screen.width && view.screen.height === screen.height)) return view ?? whole;
  throw new ToolError("stale_screenshot", "The screen has changed size since the last screenshot. Take another.");
}

/** The screen pixel in the middle of an image pixel. */
export function toScreen({ area, image }: View, { x, y }: Point): Point {
  if (x < 0 || y < 0 || x >= image.width || y >= image.height) throw outside(`${x},${y}`, image);
  return {
    x: area.x + Math.floor((Math.floor(x) + 0.5) * area.width / image.width),
    y: area.y + Math.floor((Math.floor(y) + 0.5) * area.height / image.height),
  };
}

export function toScreenArea({ area, image }: View, { x, y, width, height }: Area): Area {
  if (x + width > image.width || y + height > image.height) throw outside(`${width}x${height} at ${x},${y}`, image);
  const across = (it: number): number => area.x + Math.round(it * area.width / image.width);
  const down = (it: number): number => area.y + Math.round(it * area.height / image.height);
  return { x: across(x), y: down(y), width: across(x + width) - across(x), height: down(y + height) - down(y) };
}

/** The largest size of the same shape that is within both limits, and never an enlargement. */
export function fit({ width, height }: Size, maxSide: number, maxPixels = Infinity): Size {
  const scale = Math.min(1, maxSide / Math.max(width, height), Math.sqrt(maxPixels / (width * height)));
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

function outside(what: string, { width, height }: Size): ToolError {
  const message = `${what} is outside ${width}x${height}. Coordinates count the latest screenshot's pixels, ` +
    'unless space is "screen".';
  return new ToolError("invalid_input", message);
}

function storedView(context: ToolContext, desktop: Desktop): View | undefined {
  const name = recordName(context, desktop);
  const view = context.state.readCache<View>(name, VERSION, { screen: "object", area: "object", image: "object" });
  if (view || !context.state.stat(name)) return view;
  throw new ToolError("stale_screenshot", "The record of the last screenshot is damaged. Take another.");
}

function inMemory({ runtime }: ToolContext): Remembered {
  return runtime.service("desktop view", () => new Remembered());
}

function recordName({ workspace }: ToolContext, desktop: Desktop): string {
  return `computer/view-${fingerprint(`${desktop.name}\0${workspace}`)}.json`;
}
