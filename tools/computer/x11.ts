import { type Environment, userEnvironment } from "../../core/kit/system.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Area, Button, Desktop, DesktopWindow, Point, Size } from "./desktop.ts";
import type { Chord, Modifier } from "./keys.ts";
import { typeText } from "./x11_typing.ts";

const INSTALL = "On Debian or Ubuntu: apt install xdotool imagemagick x11-utils x11-xserver-utils.";
const BUTTONS = { left: "1", middle: "2", right: "3" };
/** A line of `xwininfo -tree`: the id, the title, the program, the size, and last the place on the screen. */
const WINDOW =
  /^ +(0x[\da-f]+) (?:"([^]*?)"|\(name in unsupported encoding .*?\)): \((?:"[^"\n]*" "([^"\n]*)")?\) +(\d+)x(\d+)\S+ +\+(-?\d+)\+(-?\d+)$/;

/** X11, through its usual command-line programs. */
export class X11Desktop implements Desktop {
  private constructor(readonly context: ToolContext, readonly name: string, readonly env: Environment) {}

  static async open(context: ToolContext): Promise<X11Desktop> {
    const { DISPLAY, XAUTHORITY, WAYLAND_DISPLAY } = userEnvironment();
    const remedy = "Set DISPLAY to an X11 screen. Xvfb makes one on any machine.";
    if (!DISPLAY) throw new ToolError("unavailable", `There is no desktop, since DISPLAY is not set. ${remedy}`);
    const env = { DISPLAY, ...XAUTHORITY ? { XAUTHORITY } : {}, LC_ALL: "C.UTF-8" };
    const desktop = new X11Desktop(context, DISPLAY, env);
    // Through Xwayland the screen would be black, and most programs would get no input.
    if (WAYLAND_DISPLAY && (await desktop.text("xdpyinfo", [])).includes("XWAYLAND")) {
      throw new ToolError("unavailable", `This is a Wayland desktop, which hanzo cannot drive. ${remedy}`);
    }
    return desktop;
  }

  async size(): Promise<Size> {
    // The root window spans every monitor.
    const info = await this.text("xwininfo", ["-root"]);
    return { width: Number(/Width: (\d+)/.exec(info)![1]), height: Number(/Height: (\d+)/.exec(info)![1]) };
  }

  capture({ x, y, width, height }: Area, size: Size): Promise<Uint8Array> {
    const crop = ["-crop", `${width}x${height}+${x}+${y}`, "+repage"];
    const resize = ["-resize", `${size.width}x${size.height}!`];
    return this.#run("import", ["-silent", "-window", "root", ...crop, ...resize, "-depth", "8", "png24:-"]);
  }

  async windows(): Promise<DesktopWindow[]> {
    const [tree, visible, focus] = await Promise.all([
      this.text("xwininfo", ["-root", "-tree"]),
      this.#numbers(["search", "--onlyvisible", "--name", ""]),
      this.#numbers(["getwindowfocus"]),
    ]);
    const found = tree.split(/\n(?= +0x[\da-f]+ | +\d+ child|$)/).flatMap((line) => {
      const [, hex, title, app = "", ...numbers] = WINDOW.exec(line.trimEnd()) ?? [];
      const [id, width, height, x, y] = [hex, ...numbers].map(Number);
      // Toolkits and window managers keep windows of one pixel for their own use.
      if (!visible.includes(id) || width <= 1 || height <= 1) return [];
      return [{ id, title, app, x, y, width, height, focused: focus.includes(id) }];
    });
    return await Promise.all(found.map(async (it) => ({ ...it, title: it.title ?? await this.#titleOf(it.id) })));
  }

  async focus({ id }: DesktopWindow): Promise<void> {
    const managed = (await this.text("xprop", ["-root", "_NET_SUPPORTED"])).includes("_NET_ACTIVE_WINDOW");
    await this.#xdotool(managed ? ["windowactivate", id] : ["windowraise", id, "windowfocus", id]);
  }

  async pointer(): Promise<Point> {
    const [, x, y] = /x:(\d+) y:(\d+)/.exec(await this.text("xdotool", ["getmouselocation"]))!;
    return { x: Number(x), y: Number(y) };
  }

  move({ x, y }: Point): Promise<void> {
    return this.#xdotool(["mousemove", x, y]);
  }

  click(button: Button, count: number, modifiers: Modifier[]): Promise<void> {
    return this.#holding(modifiers, clicks(BUTTONS[button], count));
  }

  drag(path: Point[], button: Button, modifiers: Modifier[]): Promise<void> {
    const moves = path.flatMap(({ x, y }) => ["mousemove", x, y, "sleep", 0.02]);
    return this.#holding(modifiers, ["mousedown", BUTTONS[button], ...moves, "mouseup", BUTTONS[button]]);
  }

  scroll(dx: number, dy: number, modifiers: Modifier[]): Promise<void> {
    const notches = [...clicks(dy < 0 ? "4" : "5", Math.abs(dy)), ...clicks(dx < 0 ? "6" : "7", Math.abs(dx))];
    return this.#holding(modifiers, notches);
  }

  type(text: string): Promise<void> {
    return typeText(text, (program, args, input) => this.text(program, args, input), this.context.signal);
  }

  async press(chords: Chord[]): Promise<void> {
    for (const { modifiers, key } of chords) await this.#holding([], ["key", [...modifiers, key.keysym].join("+")]);
  }

  async text(program: string, args: string[], input?: string): Promise<string> {
    return new TextDecoder().decode(await this.#run(program, args, input));
  }

  /** xwininfo cannot decode the titles of older programs, such as xterm. xprop exits with 1 if the window has gone. */
  async #titleOf(id: number): Promise<string> {
    const output = await this.#run("xprop", ["-id", String(id), "WM_NAME"], undefined, [0, 1]);
    return / = "([^]*)"/.exec(new TextDecoder().decode(output))?.[1] ?? "";
  }

  /** Cancelling does not cut this short, which would leave a key or a button held down. */
  async #holding(modifiers: Modifier[], commands: (string | number)[]): Promise<void> {
    this.context.signal.throwIfAborted();
    const each = (command: string): string[] => modifiers.flatMap((key) => [command, key]);
    const steady = new X11Desktop(this.context.with({ signal: AbortSignal.timeout(30_000) }), this.name, this.env);
    await steady.#xdotool([...each("keydown"), ...commands, ...each("keyup")]);
  }

  async #xdotool(commands: (string | number)[]): Promise<void> {
    await this.#run("xdotool", commands.map(String));
  }

  /** xdotool exits with 1 when it finds no window. */
  async #numbers(args: string[]): Promise<number[]> {
    const output = await this.#run("xdotool", args, undefined, [0, 1]);
    return new TextDecoder().decode(output).split("\n").filter(Boolean).map(Number);
  }

  async #run(program: string, args: string[], input?: string, fine = [0]): Promise<Uint8Array> {
    const { processes } = this.context;
    const options = { program, args, input, env: this.env, trusted: true, install: INSTALL, maxBytes: 256 * 1024 ** 2 };
    const { exitCode, stdout, stderr } = await processes.run(options);
    if (fine.includes(exitCode)) return stdout;
    if (/open (X )?(display|server)/i.test(stderr)) {
      throw new ToolError("unavailable", `The display ${this.name} cannot be opened. Check DISPLAY and XAUTHORITY.`);
    }
    throw new ToolError("desktop_error", `${program} failed with ${exitCode}: ${stderr.trim()}`);
  }
}

function clicks(button: string, count: number): (string | number)[] {
  return count === 0 ? [] : ["click", "--repeat", count, "--delay", 20, button];
}
