import type { CDPSession, Dialog, FileChooser, Locator, Page } from "playwright-core";
import { settlesWithin, ToolError } from "../../../core/kit/tool.ts";
import { briefly, isClosed, isTimeout } from "../engine/failures.ts";
import type { Instance } from "../engine/instance.ts";
import { clip } from "../engine/notes.ts";
import type { Profile } from "../engine/profile.ts";
import { History } from "./history.ts";
import { type AriaNode, type Line, outline, type OutlineOptions } from "./outline.ts";
import { steadyRefs } from "./steady_refs.ts";
import { framesOf } from "./targets.ts";

export interface SnapshotOptions extends Omit<OutlineOptions, "refOf"> {
  within?: Locator;
  boxes?: boolean;
}

const ANSWER_MS = 30_000;
const HUNG_MS = 3000;
const SNAPSHOT_MS = 30_000;
const STALLED_SNAPSHOT_MS = 5000;
const MAX_ABSENT_REFS = 20_000;

/** A page, with its refs, its logs and whatever it is waiting to be told. */
export class Tab {
  readonly history: History;
  /** Settles when the tab is set up. A popup that closes at once never is, which is no failure. */
  ready: Promise<unknown>;
  opener?: Tab;
  dialog?: Dialog;
  chooser?: FileChooser;
  crashed = false;
  /** How often the page has asked for a new window. The tab itself appears later. */
  windowsAsked = 0;
  /** What the caller was last told about the page. */
  told?: { heading: string; lines: Line[] };
  /** By element: the ref that callers see, and Playwright's own. */
  #refs = new Map<string, { ref: string; own: string }>();
  /** The same for those that an earlier snapshot of this document had. They may be back, as when a modal closes. */
  readonly #absent = new Map<string, { ref: string; own: string }>();
  /** Which of the latest refs may be those of a document that has since gone. */
  #outdated?: "all" | "frames";
  #devtools?: CDPSession;
  readonly #onDialog = new Set<() => void>();

  constructor(public id: number, readonly page: Page, readonly profile: Profile, readonly instance: Instance) {
    this.history = new History(page, instance.notes);
    page.on("crash", () => this.crashed = true);
    page.on("dialog", (dialog) => this.#opened(dialog));
    // A person may answer it in a visible window.
    page.on("dialogclosed", (dialog) => this.dialog = this.dialog === dialog ? undefined : this.dialog);
    page.on("filechooser", (chooser) => {
      this.chooser = chooser;
      instance.notes.add("A file chooser is open. Answer it with the action upload.");
    });
    page.on("domcontentloaded", () => {
      this.chooser = undefined;
      this.#absent.clear();
      this.#outdated = "all";
    });
    page.on("framenavigated", (frame) => {
      if (!frame.parentFrame()) return;
      for (const key of this.#absent.keys()) if (isInFrame(key)) this.#absent.delete(key);
      this.#outdated ??= "frames";
    });
    this.ready = this.#listen();
  }

  /** Takes a snapshot, which also renews the refs. */
  async snapshot({ within, boxes, ...detail }: SnapshotOptions = {}): Promise<Line[]> {
    await settlesWithin(steadyRefs(framesOf(this)), STALLED_SNAPSHOT_MS);
    // Playwright knows only the refs of its latest snapshot, so that of the whole page comes last.
    const part = within && await this.#treeOf(within, boxes);
    const whole = await this.#treeOf(this.page, boxes);
    const refs = this.#renewRefs(whole);
    return outline(part ?? whole, {
      ...detail,
      refOf: (node) => refs.get(node.ref)?.ref,
    });
  }

  /** The element of the latest snapshot that has this ref. */
  byRef(ref: string): Locator | undefined {
    const entry = [...this.#refs.values()].find((it) => it.ref === ref);
    return entry && this.page.locator(`aria-ref=${entry.own}`);
  }

  /** Whether an earlier snapshot of this document had the ref, and the latest lacks it. */
  isAbsent(ref: string): boolean {
    return this.#absent.values().some((it) => it.ref === ref);
  }

  /** The request for another page that the tab is waiting on. Until it is answered, the old page answers nothing. */
  get loading(): string | undefined {
    const { document } = this.history;
    return document && document.outcome === undefined ? document.request.url() : undefined;
  }

  /** Most of Playwright's queries have no timeout of their own, so calls start with this. */
  async requireAnswer(): Promise<void> {
    this.requireNoDialog();
    if (await settlesWithin(this.untilDialog(this.page.evaluate("0")), ANSWER_MS)) return this.requireNoDialog();
    const message = this.loading
      ? `The tab is still waiting for ${clip(this.loading, 300)}. Try again, or navigate elsewhere.`
      : "A script kept the page from answering, and is being stopped. Try again, or reload.";
    throw new ToolError("timeout", message);
  }

  async stopLoading(): Promise<void> {
    await this.#devtools?.send("Page.stopLoading");
  }

  async requirePage(): Promise<void> {
    await this.requireAnswer();
    const url = this.page.url();
    if (url.startsWith("chrome-error:")) {
      throw new ToolError("no_page", "The last page did not load. Open one with browser_navigate.");
    }
    if (url === "about:blank" && await this.page.locator("body > *").count() === 0) {
      throw new ToolError("no_page", "No page is open. Open one with browser_navigate.");
    }
  }

  requireNoDialog(): void {
    if (this.dialog) throw new ToolError("dialog_open", this.describeDialog());
  }

  describeDialog(): string {
    const message = JSON.stringify(clip(this.dialog!.message(), 1000));
    return `A ${this.dialog!.type()} dialog is open: ${message}. Answer it with the action accept or dismiss.`;
  }

  async answerDialog(accept: boolean, text?: string): Promise<void> {
    const { dialog } = this;
    this.dialog = undefined;
    await (accept ? dialog?.accept(text ?? dialog.defaultValue()) : dialog?.dismiss());
  }

  async canGo(direction: "back" | "forward"): Promise<boolean> {
    await this.ready;
    const { currentIndex, entries } = await this.#devtools!.send("Page.getNavigationHistory");
    const index = currentIndex + (direction === "back" ? -1 : 1);
    // Every tab starts out blank.
    return entries[index] !== undefined && !(index === 0 && entries[0].url === "about:blank");
  }

  /** A dialog stops the page, and with it any work. This gives up on the work, with `undefined`, when one opens. */
  untilDialog<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const opened = (): void => resolve(undefined);
      this.#onDialog.add(opened);
      if (this.dialog) opened();
      work.then(resolve, reject).finally(() => this.#onDialog.delete(opened));
    });
  }

  /** Work also stalls once the tab asks a slow server for another page. This then gives up on it, with `undefined`. */
  async untilLoading<T>(work: Promise<T>): Promise<T | undefined> {
    while (!await settlesWithin(work, 1000)) if (this.loading) return undefined;
    return await work;
  }

  /** Like `untilDialog`, for work whose result is needed. */
  async withoutDialog<T>(work: Promise<T>): Promise<T> {
    const finished = await this.untilDialog(work.then((value) => ({ value })));
    if (!finished) throw new ToolError("dialog_open", this.describeDialog());
    return finished.value;
  }

  /** Ends a script that keeps the page from answering. */
  async interrupt(): Promise<void> {
    if (this.dialog || this.loading || !this.#devtools || await settlesWithin(this.page.evaluate("0"), HUNG_MS)) return;
    await settlesWithin(this.#devtools.send("Runtime.terminateExecution"), 1000);
  }

  async #treeOf(root: Page | Locator, boxes?: boolean): Promise<AriaNode[]> {
    const take = (timeout: number): Promise<AriaNode[]> =>
      root.ariaSnapshotJSON({ mode: "ai", boxes, timeout }) as Promise<AriaNode[]>;
    // A frame that is still waiting for its document uses up the whole timeout, and is then left empty.
    if (this.page.frames().every((frame) => frame.url() !== "")) return await take(SNAPSHOT_MS);
    return await take(STALLED_SNAPSHOT_MS).catch((error) =>
      isTimeout(error) ? take(SNAPSHOT_MS) : Promise.reject(error)
    );
  }

  async #listen(): Promise<void> {
    this.#devtools = await this.page.context().newCDPSession(this.page);
    this.#devtools.on("Page.windowOpen", () => this.windowsAsked++);
    await this.#devtools.send("Page.enable");
  }

  #opened(dialog: Dialog): void {
    const { notes } = this.instance;
    if (dialog.type() === "alert") {
      // An alert has one answer, so nobody needs to be asked for it.
      notes.add(`Alert, accepted: ${JSON.stringify(dialog.message())}`);
      dialog.accept().catch((error) => isClosed(error) || notes.add(`The alert stayed open: ${briefly(error)}.`));
      return;
    }
    this.dialog = dialog;
    for (const opened of this.#onDialog) opened();
  }

  /** Returns the entries by Playwright's ref. It reuses its refs when a frame navigates, so they are not the key. */
  #renewRefs(nodes: AriaNode[]): Map<string | undefined, { ref: string }> {
    const known = this.#refs;
    this.#refs = new Map();
    const visit = (node: AriaNode | string, frame: string): void => {
      if (typeof node === "string") return;
      if (node.ref) {
        const key = JSON.stringify([frame, node.ref, node.role, node.name]);
        const entry = known.get(key) ?? this.#absent.get(key);
        this.#refs.set(key, entry ?? { ref: `e${++this.instance.memory.lastRef}`, own: node.ref });
        this.#absent.delete(key);
      }
      for (const child of node.children ?? []) visit(child, node.baseURI ?? frame);
    };
    for (const node of nodes) visit(node, "");
    for (const [key, entry] of this.#outdated === "all" ? [] : known) {
      if (!this.#refs.has(key) && !(this.#outdated && isInFrame(key))) this.#absent.set(key, entry);
    }
    this.#outdated = undefined;
    for (const key of this.#absent.keys().take(Math.max(0, this.#absent.size - MAX_ABSENT_REFS))) {
      this.#absent.delete(key);
    }
    return new Map([...this.#refs.values()].map((entry) => [entry.own, entry]));
  }
}

function isInFrame(key: string): boolean {
  return !key.startsWith('["",');
}
