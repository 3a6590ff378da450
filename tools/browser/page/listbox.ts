// Choosing from the ARIA listboxes that component libraries draw in place of a <select>.
import type { ElementHandle, Locator } from "playwright-core";
import { sleep, ToolError } from "../../../core/kit/tool.ts";
import { clip } from "../engine/notes.ts";
import type { Dom } from "./scripts.ts";
import { type Patience, POLL_MS } from "./targets.ts";

interface Option {
  label: string;
  value: string | null;
  selected: boolean;
  disabled: boolean;
  /** The keyboard is on it. */
  active: boolean;
}

interface List {
  options: Option[];
  multiple: boolean;
  /** It is only there for screen readers, and holds the few options around the active one. */
  unseen?: boolean;
}

/** How long a list that takes no typing may lack an option before that counts as final. */
const LOADING_MS = 2000;
const MAX_OPTIONS_NAMED = 25;
const MAX_KEY_PRESSES = 500;

/** Leaves exactly the wanted options chosen, as far as the list shows them, and the list closed. */
export async function selectFromListbox(element: Locator, wanted: string[], wait: Patience): Promise<void> {
  // An open list often hides the rest of the page from selectors and refs, and a handle outlasts that.
  await using named = (await element.elementHandle(wait))!;
  await using control = (await named.evaluateHandle(controlOf)).asElement() as ElementHandle | null;
  if (!control) throw new ToolError("invalid_input", "The element is not a <select>, a combobox or a listbox.");
  const listbox = new Listbox(control, await control.evaluate(typedText), wait);
  try {
    await listbox.choose(wanted);
  } finally {
    await listbox.close();
  }
}

class Listbox {
  #isFiltered = false;

  /** `text` is what the control holds, if it takes typing. */
  constructor(readonly control: ElementHandle, readonly text: string | undefined, readonly wait: Patience) {}

  async choose(wanted: string[]): Promise<void> {
    const { multiple, unseen } = await this.#open();
    if (!multiple && wanted.length !== 1) throw new ToolError("invalid_input", "The list takes exactly one option.");
    if (unseen && !multiple) return await this.#chooseByKeys(wanted[0]);
    const chosen: string[] = [];
    for (const text of wanted) {
      const [option, index] = await this.#find(text);
      chosen.push(option.label);
      if (!multiple || !option.selected) await this.#click(option, index);
    }
    if (!multiple) return;
    await this.#unfilter();
    const others = (await this.#open()).options.filter((it) => it.selected && !chosen.includes(it.label));
    for (const { label } of others) await this.#click(...await this.#find(label));
  }

  async close(): Promise<void> {
    // Choosing may have led to another page.
    if (!await this.control.evaluate(isAttached).catch(() => false)) return;
    await this.#unfilter();
    if (await this.control.evaluate(isExpanded)) {
      await (await this.control.ownerFrame())!.page().keyboard.press("Escape");
    }
  }

  async #chooseByKeys(text: string): Promise<void> {
    const { control, wait } = this;
    const passed: Option[] = [];
    for (let presses = 0; presses < MAX_KEY_PRESSES; presses++) {
      const active = (await this.#read())?.options.find((it) => it.active);
      if (active && indexOf([active], text) === 0) return await control.press("Enter", { ...wait, noWaitAfter: true });
      if (active && passed.some(({ label, value }) => label === active.label && value === active.value)) break;
      if (active) passed.push(active);
      await control.press("ArrowDown", wait);
    }
    throw noOption(text, passed);
  }

  async #unfilter(): Promise<void> {
    if (this.#isFiltered) await this.control.fill(this.text!, this.wait);
    this.#isFiltered = false;
  }

  async #read(): Promise<List | undefined> {
    await using list = await this.control.evaluateHandle(listOf);
    return await list.evaluate(describeList, this.control);
  }

  /** Clicks it open, as a person would. One that shows nothing until something is typed counts as empty. */
  async #open(): Promise<List> {
    const { control, wait } = this;
    let list = await this.#read();
    if (list || this.#isFiltered) return list ?? { options: [], multiple: false };
    // A library may shrink its input to nothing, or lay the chosen value over it and open the list for a click on either.
    const { width = Infinity } = await control.boundingBox() ?? {};
    if (width <= 1) await control.press("ArrowDown", wait);
    else await control.click({ ...wait, noWaitAfter: true, force: await control.evaluate(isEnabledInput) });
    const end = Date.now() + (this.text === undefined ? wait.timeout : LOADING_MS / 4);
    while (!(list = await this.#read()) && Date.now() < end) await sleep(POLL_MS, wait.signal);
    if (list || this.text !== undefined) return list ?? { options: [], multiple: false };
    throw new ToolError("not_actionable", "No listbox opened. Click the element, and then the option.");
  }

  /** By its text, or else its value. A long or remote list shows an option only once its text has been typed. */
  async #find(text: string): Promise<[Option, number]> {
    const { control, wait } = this;
    const { options: shown } = await this.#open();
    let options = shown;
    if (this.text !== undefined && indexOf(options, text) < 0) {
      this.#isFiltered = true;
      await control.fill(text, wait);
    }
    const end = Date.now() + Math.min(wait.timeout, this.text === undefined && shown.length ? LOADING_MS : Infinity);
    for (; indexOf(options, text) < 0; options = (await this.#read())?.options ?? []) {
      if (Date.now() >= end) throw noOption(text, options.length ? options : shown);
      await sleep(POLL_MS, wait.signal);
    }
    return [options[indexOf(options, text)], indexOf(options, text)];
  }

  async #click({ label, disabled }: Option, index: number): Promise<void> {
    if (disabled) throw new ToolError("not_actionable", `The option ${JSON.stringify(label)} is disabled.`);
    await using list = await this.control.evaluateHandle(listOf);
    await using option = (await list.evaluateHandle(optionAt, { index, label })).asElement();
    // The list was drawn anew in the meantime.
    if (!option) return await this.#click(...await this.#find(label));
    await option.click({ ...this.wait, noWaitAfter: true });
    this.#isFiltered = false;
  }
}

function indexOf(options: Option[], text: string): number {
  const wanted = text.replace(/\s+/g, " ").trim();
  const index = options.findIndex(({ label }) => label === wanted);
  return index >= 0 ? index : options.findIndex(({ value }) => value === text);
}

function noOption(text: string, options: Option[]): ToolError {
  const labels = options.slice(0, MAX_OPTIONS_NAMED).map(({ label }) => clip(label, 80));
  if (options.length > labels.length) labels.push(`(${options.length - labels.length} more)`);
  return new ToolError(
    "not_actionable",
    `There is no option ${JSON.stringify(text)}. The list shows: ${labels.join(" | ") || "nothing"}`,
  );
}

// The rest runs inside the page. Each function is sent as its source, so it may use nothing from outside itself.

/** The element itself, its label's control, or the one control inside it. */
function controlOf(element: Dom): Dom {
  const selector = "[role=combobox], [role=listbox], [aria-haspopup=listbox]";
  const own = element.control ?? element;
  const inner = own.querySelectorAll(selector);
  return own.matches(selector) ? own : inner.length === 1 ? inner[0] : null;
}

function typedText(control: Dom): string | undefined {
  return control.matches("input:not([readonly], [aria-readonly=true]), textarea") ? control.value : undefined;
}

function isEnabledInput(control: Dom): boolean {
  return control.matches("input:enabled");
}

function isAttached(control: Dom): boolean {
  return control.isConnected;
}

function isExpanded(control: Dom): boolean {
  return control.getAttribute("aria-expanded") === "true" && control.getAttribute("role") !== "listbox";
}

/** The open list that the control names, or else the last that shows. */
function listOf(control: Dom): Dom {
  if (control.getAttribute("role") === "listbox") return control;
  if (control.getAttribute("aria-expanded") === "false") return null;
  const root = control.getRootNode();
  const ids = `${control.getAttribute("aria-controls") ?? ""} ${control.getAttribute("aria-owns") ?? ""}`.split(" ")
    .filter(Boolean);
  const named = ids.map((id) => root.getElementById(id))
    .map((it) => it?.matches("[role=listbox]") ? it : it?.querySelector("[role=listbox]"));
  const isOpen = control.getAttribute("aria-expanded") === "true";
  return (ids.length || !isOpen ? named : [...root.querySelectorAll("[role=listbox]")]).findLast((it) =>
    it?.checkVisibility()
  ) ?? null;
}

function describeList(list: Dom, control: Dom): List | undefined {
  return list
    ? {
      multiple: list.getAttribute("aria-multiselectable") === "true",
      unseen: list.offsetWidth === 0,
      options: [...list.querySelectorAll("[role=option]")].map((option) => ({
        label: (option.getAttribute("aria-label") ?? option.innerText).replace(/\s+/g, " ").trim(),
        value: option.getAttribute("data-value") ?? option.getAttribute("value"),
        selected: option.matches("[aria-selected=true], [aria-checked=true]"),
        disabled: option.matches("[aria-disabled=true], [disabled]"),
        active: option.id === control.getAttribute("aria-activedescendant"),
      })),
    }
    : undefined;
}

function optionAt(list: Dom, { index, label }: { index: number; label: string }): Dom {
  const option = list?.querySelectorAll("[role=option]")[index];
  return option && (option.getAttribute("aria-label") ?? option.innerText).replace(/\s+/g, " ").trim() === label
    ? option
    : null;
}
