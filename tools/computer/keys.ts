import { didYouMean } from "../../core/kit/input.ts";
import { ToolError } from "../../core/kit/tool.ts";

export const MODIFIERS = ["ctrl", "alt", "shift", "super"] as const;
export type Modifier = typeof MODIFIERS[number];

export interface Key {
  /** X11's name for it. */
  keysym: string;
  /** Its code on a Mac's ANSI keyboard, if it has one there. */
  macCode?: number;
}

export interface Chord {
  modifiers: Modifier[];
  key: Key;
}

const MAC_FUNCTION_KEYS = [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111];
/** A character's place in this text is its code on a Mac. Those that have none there are filled with NUL. */
const MAC_CHARACTERS = "asdfhgzxcv\0bqweryt123465=97-80]ou[ip\0lj'k;\\,/nm.\0 `";

const NAMED: [names: string, keysym: string, macCode?: number][] = [
  ["enter return", "Return", 36],
  ["tab", "Tab", 48],
  ["space", "space", 49],
  ["backspace", "BackSpace", 51],
  ["escape esc", "Escape", 53],
  ["delete del", "Delete", 117],
  ["insert", "Insert", 114],
  ["home", "Home", 115],
  ["end", "End", 119],
  ["pageup", "Prior", 116],
  ["pagedown", "Next", 121],
  ["left arrowleft", "Left", 123],
  ["right arrowright", "Right", 124],
  ["down arrowdown", "Down", 125],
  ["up arrowup", "Up", 126],
  ["plus", "plus"],
  ["minus", "minus", 27],
  ["capslock", "Caps_Lock", 57],
  ["menu", "Menu"],
  ["print printscreen", "Print"],
  ["ctrl control", "Control_L", 59],
  ["alt option", "Alt_L", 58],
  ["shift", "Shift_L", 56],
  ["super cmd command meta win", "Super_L", 55],
  ...MAC_FUNCTION_KEYS.map((code, index): [string, string, number] => [`f${index + 1}`, `F${index + 1}`, code]),
];

const KEYS = new Map(
  NAMED.flatMap(([names, keysym, macCode]) => names.split(" ").map((it) => [it, { keysym, macCode }])),
);
const MODIFIER_OF: Record<string, Modifier> = { Control_L: "ctrl", Alt_L: "alt", Shift_L: "shift", Super_L: "super" };

/** Reads `ctrl+shift+t`, or several such chords with spaces between. */
export function parseChords(text: string): Chord[] {
  const chords = text.split(/\s+/).filter(Boolean).map(parseChord);
  if (chords.length === 0) throw new ToolError("invalid_input", 'Name a key. The space bar is "space".');
  return chords;
}

function parseChord(text: string): Chord {
  const names = text.split(/(?<=[^+])\+/);
  const last = names.pop()!;
  const modifiers = names.map((name) => {
    const modifier = MODIFIER_OF[keyOf(name).keysym];
    if (modifier) return modifier;
    throw new ToolError("invalid_input", `In "${text}", only ${MODIFIERS.join(", ")} can be held down.`);
  });
  // People write ctrl+S for ctrl+s. A capital on its own does mean shift.
  const isCapital = /^[A-Z]$/.test(last);
  return {
    modifiers: isCapital && !names.length ? ["shift"] : modifiers,
    key: keyOf(isCapital ? last.toLowerCase() : last),
  };
}

function keyOf(name: string): Key {
  if (/^[!-~]$/.test(name)) {
    const macCode = MAC_CHARACTERS.indexOf(name);
    // As a number, since xdotool would read some characters as its own syntax.
    return { keysym: `0x${name.charCodeAt(0).toString(16)}`, macCode: macCode === -1 ? undefined : macCode };
  }
  const key = KEYS.get(name.toLowerCase().replace(/[_-]/g, ""));
  if (key) return key;
  throw new ToolError(
    "invalid_input",
    `There is no key "${name}"${didYouMean(name, KEYS.keys())}. For text, use type.`,
  );
}
