import { ToolError } from "../../core/kit/tool.ts";
import type { Chord, Modifier } from "./keys.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Area = Point & Size;
export type Button = "left" | "middle" | "right";

export interface DesktopWindow extends Area {
  id: number;
  title: string;
  app: string;
  focused: boolean;
}

/** One windowing system. Every coordinate here is the screen's own. */
export interface Desktop {
  /** Tells this screen from others. */
  readonly name: string;
  size(): Promise<Size>;
  /** A PNG of the area, scaled to the size. */
  capture(area: Area, size: Size): Promise<Uint8Array>;
  windows(): Promise<DesktopWindow[]>;
  focus(window: DesktopWindow): Promise<void>;
  pointer(): Promise<Point>;
  move(to: Point): Promise<void>;
  click(button: Button, count: number, modifiers: Modifier[]): Promise<void>;
  /** Holds the button down along the path, which starts where the pointer is. */
  drag(path: Point[], button: Button, modifiers: Modifier[]): Promise<void>;
  /** In notches of the wheel, right and down. */
  scroll(dx: number, dy: number, modifiers: Modifier[]): Promise<void>;
  type(text: string): Promise<void>;
  press(chords: Chord[]): Promise<void>;
}

/** The one window with this id, or this title, or this text in its title or its program's name. */
export async function findWindow(desktop: Desktop, wanted: string): Promise<DesktopWindow> {
  const all = await desktop.windows();
  const lower = wanted.toLowerCase();
  const tests = [
    (it: DesktopWindow) => String(it.id) === wanted,
    (it: DesktopWindow) => it.title === wanted,
    (it: DesktopWindow) => `${it.title}\n${it.app}`.toLowerCase().includes(lower),
  ];
  const found = tests.map((test) => all.filter(test)).find((matches) => matches.length > 0);
  if (found?.length === 1) return found[0];
  const text = (found ?? all).map(describeWindow).join("\n");
  if (found) {
    throw new ToolError("ambiguous_window", `${found.length} windows match "${wanted}". Give an id.`, { text });
  }
  throw new ToolError("window_not_found", `No window matches "${wanted}".`, { text });
}

export function describeWindow({ id, title, app, x, y, width, height, focused }: DesktopWindow): string {
  return `${id} ${JSON.stringify(title)} (${app}) ${width}x${height} at ${x},${y}${focused ? " [focused]" : ""}`;
}
