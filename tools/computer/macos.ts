// Written from Apple's documentation, and not yet run on a Mac.
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Area, Button, Desktop, DesktopWindow, Point, Size } from "./desktop.ts";
import type { Chord, Modifier } from "./keys.ts";
import { MAC_SCRIPT } from "./macos_script.ts";

/** Quartz's event flags, its numbers for buttons, and its types of event for each. */
const FLAGS = { shift: 1 << 17, ctrl: 1 << 18, alt: 1 << 19, super: 1 << 20 };
const BUTTONS = {
  left: { button: 0, down: 1, up: 2, dragged: 6 },
  right: { button: 1, down: 3, up: 4, dragged: 7 },
  middle: { button: 2, down: 25, up: 26, dragged: 27 },
};

/** The main display of macOS, in points, through `screencapture`, `sips` and `osascript`. */
export class MacDesktop implements Desktop {
  readonly name = "main";

  constructor(readonly context: ToolContext) {}

  size(): Promise<Size> {
    return this.#script("size");
  }

  async capture({ x, y, width, height }: Area, size: Size): Promise<Uint8Array> {
    await this.#script("mayCapture");
    const folder = this.context.state.folder("computer").orSpare() ?? this.context.state.create();
    const name = `${crypto.randomUUID()}.png`;
    try {
      await this.#run("screencapture", ["-x", "-t", "png", `-R${x},${y},${width},${height}`, folder.pathOf(name)]);
      // A Retina display gives two pixels to the point, so this is needed even at full size.
      await this.#run("sips", ["-z", String(size.height), String(size.width), folder.pathOf(name)]);
      return folder.read(name)!;
    } finally {
      folder.remove(name);
    }
  }

  windows(): Promise<DesktopWindow[]> {
    return this.#script("windows");
  }

  focus(window: DesktopWindow): Promise<void> {
    return this.#script("focus", window);
  }

  pointer(): Promise<Point> {
    return this.#script("pointer");
  }

  move(to: Point): Promise<void> {
    return this.#script("move", to);
  }

  click(button: Button, count: number, modifiers: Modifier[]): Promise<void> {
    return this.#script("click", { ...BUTTONS[button], count, flags: flagsOf(modifiers) });
  }

  drag(path: Point[], button: Button, modifiers: Modifier[]): Promise<void> {
    return this.#script("drag", { ...BUTTONS[button], path, flags: flagsOf(modifiers) });
  }

  scroll(dx: number, dy: number, modifiers: Modifier[]): Promise<void> {
    return this.#script("scroll", { dx, dy, flags: flagsOf(modifiers) });
  }

  type(text: string): Promise<void> {
    return this.#script("type", { text: text.replace(/\r\n?/g, "\n") });
  }

  async press(chords: Chord[]): Promise<void> {
    if (chords.some(({ key }) => key.macCode === undefined)) {
      throw new ToolError("invalid_input", "A Mac has no such key. For a shifted character, write shift+ its key.");
    }
    const keys = chords.map(({ key, modifiers }) => ({ code: key.macCode, flags: flagsOf(modifiers) }));
    await this.#script("press", { keys });
  }

  /** The input travels as an argument, so none of it is ever read as script. */
  async #script<T>(command: string, input: object = {}): Promise<T> {
    const reply = await this.#run("osascript", ["-l", "JavaScript", "-e", MAC_SCRIPT, command, JSON.stringify(input)]);
    const { result, needs } = JSON.parse(reply);
    if (!needs) return result;
    const message = `Allow ${needs} for the program that runs hanzo, in System Settings under Privacy & Security.`;
    throw new ToolError("unavailable", message);
  }

  async #run(program: string, args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.context.processes.run({ program, args, trusted: true });
    if (exitCode !== 0) throw new ToolError("desktop_error", `${program} failed with ${exitCode}: ${stderr.trim()}`);
    return new TextDecoder().decode(stdout);
  }
}

function flagsOf(modifiers: Modifier[]): number {
  return modifiers.reduce((flags, modifier) => flags | FLAGS[modifier], 0);
}
