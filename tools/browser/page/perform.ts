import type { Locator, Page } from "playwright-core";
import { type ToolContext, ToolError } from "../../../core/kit/tool.ts";
import { selectFromListbox } from "./listbox.ts";
import { controlKind, fieldValue, optionLabels, takeFocus } from "./scripts.ts";
import { type BrowserAction, filesOf } from "./step_schema.ts";
import type { Tab } from "./tab.ts";
import { locate, locateIfNamed, nameOf, type Patience } from "./targets.ts";
import { readableFiles, type Saved, saveDownload, upload } from "./transfers.ts";

interface Point {
  x: number;
  y: number;
}

const ISO_TYPES = ["date", "datetime-local", "month", "time", "week"];

const KEY_NAMES: Record<string, string> = {
  ...Object.fromEntries(
    "Alt Backspace Control Delete End Enter Escape Home Insert Meta PageDown PageUp Shift Space Tab".split(" ")
      .map((name) => [name.toLowerCase(), name]),
  ),
  ...Object.fromEntries(["Up", "Down", "Left", "Right"].map((name) => [name.toLowerCase(), `Arrow${name}`])),
  ctrl: "Control",
  cmd: "Meta",
  esc: "Escape",
  return: "Enter",
};

/** Carries out one step. A download gives back the file that it saved. */
export async function perform(
  context: ToolContext,
  tab: Tab,
  step: BrowserAction,
  wait: Patience,
): Promise<Saved | void> {
  const { page } = tab;
  const { action, text, dx = 0, dy = 0 } = step;
  const element = await locateIfNamed(tab, step, wait);
  switch (action) {
    case "click":
    case "double_click":
      return await click(page, element, step, wait);
    case "hover":
      return await point(page, element, step, wait);
    case "focus":
      return await focus(element, wait);
    case "fill":
      return await fill(tab, step, wait);
    case "type":
      await focus(element, wait);
      await page.keyboard.type(text!);
      return step.submit ? await page.keyboard.press("Enter") : undefined;
    case "press":
      await focus(element, wait);
      return await page.keyboard.press(keyOf(step));
    case "select":
      return await select(element!, step.values ?? [text!], wait);
    case "check":
    case "uncheck":
      return await element!.setChecked(action === "check", wait);
    case "drag":
      return await drag(tab, element, step, wait);
    case "drop":
      return await element!.drop({ files: step.paths && readableFiles(context, step.paths), data: step.data }, wait);
    case "scroll":
      if (!dx && !dy) return await element?.scrollIntoViewIfNeeded(wait);
      await point(page, element, step, wait);
      return await page.mouse.wheel(dx, dy);
    case "upload":
      return await upload(tab, element, readableFiles(context, filesOf(step)), wait);
    case "download":
      return await saveDownload(context, tab, element, step.path, wait);
  }
}

/** Keys go wherever the focus is, so they must not be sent if it stayed elsewhere. */
async function focus(element: Locator | undefined, wait: Patience): Promise<void> {
  if (!element) return;
  await element.waitFor(wait);
  if (await element.evaluate(takeFocus, undefined, wait)) return;
  throw new ToolError("not_actionable", "The element does not take the focus. It may be disabled, or need a click.");
}

/** An outline shows labels, so they come first. Playwright would take an earlier option that has such a value. */
async function select(element: Locator, wanted: string[], wait: Patience): Promise<void> {
  if (await element.evaluate(controlKind, undefined, wait) !== "select") {
    return await selectFromListbox(element, wanted, wait);
  }
  const labels = await element.evaluate(optionLabels, undefined, wait);
  const areLabels = wanted.every((it) => labels.includes(it));
  await element.selectOption(areLabels ? wanted.map((label) => ({ label })) : wanted, wait);
}

function keyOf({ key, text }: BrowserAction): string {
  return (key ?? text!).replace(/\w{2,}/g, (name) => {
    const lower = name.toLowerCase();
    return Object.hasOwn(KEY_NAMES, lower) ? KEY_NAMES[lower] : name;
  });
}

async function click(page: Page, element: Locator | undefined, step: BrowserAction, wait: Patience): Promise<void> {
  const { button, modifiers = [] } = step;
  const clickCount = step.action === "double_click" ? 2 : 1;
  // Waiting for the page that a click opens is left to `settled`, so that a slow server does not fail the click.
  if (element) return await element.click({ ...wait, button, modifiers, clickCount, noWaitAfter: true });
  const { x, y } = inView(page, step);
  for (const key of modifiers) await page.keyboard.down(key);
  await page.mouse.click(x, y, { button, clickCount });
  for (const key of modifiers) await page.keyboard.up(key);
}

/** Moves the mouse to the element or the point, or else to the middle of the page. */
async function point(page: Page, element: Locator | undefined, step: BrowserAction, wait: Patience): Promise<void> {
  if (element) return await element.hover(wait);
  const { x, y } = inView(page, step);
  await page.mouse.move(x, y);
}

function inView(page: Page, { x, y }: Partial<Point>): Point {
  const size = page.viewportSize();
  if (x === undefined || y === undefined) return { x: (size?.width ?? 200) / 2, y: (size?.height ?? 200) / 2 };
  if (!size || (x >= 0 && y >= 0 && x < size.width && y < size.height)) return { x, y };
  throw new ToolError("invalid_input", `${x},${y} is outside the ${size.width}x${size.height} viewport. Scroll first.`);
}

async function drag(tab: Tab, element: Locator | undefined, step: BrowserAction, wait: Patience): Promise<void> {
  const { mouse } = tab.page;
  const goal = step.to === undefined ? undefined : await locate(tab, { selector: step.to }, wait);
  await point(tab.page, element, step, wait);
  const from = element ? await middleOf(element, wait) : inView(tab.page, step);
  await mouse.down();
  try {
    // Libraries start a drag only after the pointer has moved a little.
    await mouse.move(from.x + 5, from.y + 5);
    await goal?.scrollIntoViewIfNeeded(wait);
    const to = goal ? await middleOf(goal, wait) : { x: from.x + (step.dx ?? 0), y: from.y + (step.dy ?? 0) };
    await mouse.move(to.x, to.y, { steps: 5 });
  } finally {
    await mouse.up();
  }
}

async function middleOf(element: Locator, wait: Patience): Promise<Point> {
  const box = await element.boundingBox(wait);
  if (!box) throw new ToolError("not_actionable", "The element is not visible.");
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

async function fill(tab: Tab, step: BrowserAction, wait: Patience): Promise<void> {
  const fields = step.fields ?? [{ ref: step.ref, selector: step.selector, text: step.text! }];
  // A stale ref fails before any field changes. A selector's element may appear only after an earlier field is set.
  for (const field of fields) if (field.ref !== undefined) await locate(tab, field, wait);
  let element: Locator | undefined;
  for (const field of fields) {
    element = await locate(tab, field, wait);
    const text = String(field.text);
    const kind = await element.evaluate(controlKind, undefined, wait);
    if (kind === "file") throw new ToolError("invalid_input", `${nameOf(field)} takes files. Use the action upload.`);
    if (kind === "select" || kind === "listbox") await select(element, [text], wait);
    else if (kind === "text") await fillText(tab, element, nameOf(field)!, text, wait);
    else if (text === "true" || text === "false") await element.setChecked(text === "true", wait);
    else throw new ToolError("invalid_input", `${nameOf(field)} is a checkbox or a radio button. Give true or false.`);
  }
  if (step.submit) await element!.press("Enter", { ...wait, noWaitAfter: true });
}

/** A field may cut a text short or drop it without a word. */
async function fillText(tab: Tab, element: Locator, name: string, text: string, wait: Patience): Promise<void> {
  // A handle outlasts a field that the page replaces, or a selector that the new value no longer matches.
  const field = (await element.elementHandle(wait))!;
  await element.fill(text, wait);
  const [held] = await Promise.allSettled([field.evaluate(fieldValue).finally(() => field.dispose())]);
  // Filling it may have led to another page.
  if (held.status === "rejected") return;
  const { value = text, type = "" } = held.value;
  if (value === text.replace(/\r\n?/g, "\n")) return;
  if (value === "" && ISO_TYPES.includes(type)) {
    throw new ToolError("invalid_input", `${name} is a ${type} field. Write it as ISO 8601 does, such as 2030-12-31.`);
  }
  tab.instance.notes.add(`${name} holds ${JSON.stringify(value)}, and not the text as given.`);
}
