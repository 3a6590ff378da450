/** JavaScript for Automation. `osascript` calls `run` with a command and its input as JSON. Not yet run on a Mac. */
export const MAC_SCRIPT = String.raw`
ObjC.import("Cocoa");
ObjC.import("ApplicationServices");

const post = (event, flags) => {
  $.CGEventSetFlags(event, flags || 0);
  $.CGEventPost(0, event);
  delay(0.02);
};
const pointer = () => {
  const { x, y } = $.CGEventGetLocation($.CGEventCreate(null));
  return { x: Math.round(x), y: Math.round(y) };
};
const mouse = (type, at, { button, flags }, clicks) => {
  const event = $.CGEventCreateMouseEvent(null, type, at, button || 0);
  if (clicks) $.CGEventSetIntegerValueField(event, 1, clicks);
  post(event, flags);
};
const key = ({ code, flags }) => {
  for (const down of [true, false]) post($.CGEventCreateKeyboardEvent(null, code, down), flags);
};
const listed = () => ObjC.deepUnwrap(ObjC.castRefToObject($.CGWindowListCopyWindowInfo(17, 0)))
  .filter((it) => it.kCGWindowLayer === 0);

const LOOKING = {
  pointer,
  size: () => ({ width: Number($.CGDisplayPixelsWide($.CGMainDisplayID())), height: Number($.CGDisplayPixelsHigh($.CGMainDisplayID())) }),
  windows: () => listed().map((it, index) => ({
    id: it.kCGWindowNumber, title: it.kCGWindowName || "", app: it.kCGWindowOwnerName, focused: index === 0,
    x: it.kCGWindowBounds.X, y: it.kCGWindowBounds.Y, width: it.kCGWindowBounds.Width, height: it.kCGWindowBounds.Height,
  })),
};

const ACTING = {
  focus({ id, title }) {
    const unixId = listed().find((it) => it.kCGWindowNumber === id).kCGWindowOwnerPID;
    const owner = Application("System Events").processes.whose({ unixId })[0];
    owner.frontmost = true;
    const window = owner.windows().find((it) => it.name() === title);
    if (window) window.actions["AXRaise"].perform();
  },
  move: (to) => mouse(5, to, {}),
  click(input) {
    for (let count = 1; count <= input.count; count++) {
      for (const type of [input.down, input.up]) mouse(type, pointer(), input, count);
    }
  },
  drag(input) {
    mouse(input.down, pointer(), input, 1);
    for (const point of input.path) mouse(input.dragged, point, input);
    mouse(input.up, input.path[input.path.length - 1], input, 1);
  },
  scroll: ({ dx, dy, flags }) => post($.CGEventCreateScrollWheelEvent2(null, 1, 2, -3 * dy, -3 * dx, 0), flags),
  press: ({ keys }) => keys.forEach(key),
  type({ text }) {
    if (!/[^\x00-\x7f]/.test(text)) return Application("System Events").keystroke(text.replace(/\n/g, "\r"));
    // System Events types only what the keyboard has, so other text is pasted.
    const board = $.NSPasteboard.generalPasteboard;
    const before = board.stringForType($.NSPasteboardTypeString);
    board.clearContents;
    board.setStringForType(text, $.NSPasteboardTypeString);
    key({ code: 9, flags: 1 << 20 });
    delay(0.5);
    board.clearContents;
    if (!before.isNil()) board.setStringForType(before, $.NSPasteboardTypeString);
  },
};

// Without these grants macOS drops the input, or shows only the wallpaper, and reports no error.
function run([command, input]) {
  if (command === "mayCapture") {
    ObjC.bindFunction("CGPreflightScreenCaptureAccess", ["bool", []]);
    return JSON.stringify($.CGPreflightScreenCaptureAccess() ? {} : { needs: "Screen Recording" });
  }
  if (command in LOOKING) return JSON.stringify({ result: LOOKING[command]() });
  if (!$.AXIsProcessTrusted()) return JSON.stringify({ needs: "Accessibility" });
  ACTING[command](JSON.parse(input));
  return "{}";
}
`;
