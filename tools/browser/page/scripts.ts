// Functions that run inside the page. Each is sent as its source, so it may use nothing from outside itself.

/** The page's objects, for which the host has no types. */
// deno-lint-ignore no-explicit-any
export type Dom = any;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Resolves once the document has gone unchanged for a moment and its transitions have ended, or at the limit. */
export function quietDocument([quietMs, limitMs]: number[]): Promise<void> {
  const page: Dom = globalThis;
  return new Promise((resolve) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let wasMoving = false;
    const finish = (): void => {
      clearTimeout(timer);
      observer.disconnect();
      resolve();
    };
    const again = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        // A dialog is taken away only once it has faded. Other transitions, as of a hover, change nothing.
        const isMoving = page.document.getAnimations().some((it: Dom) =>
          it.playState === "running" && /^(opacity|transform|height)$/.test(it.transitionProperty)
        );
        (isMoving || wasMoving ? again : finish)();
        wasMoving = isMoving;
      }, quietMs);
    };
    const observer = new page.MutationObserver(again);
    observer.observe(page.document, { subtree: true, childList: true, attributes: true, characterData: true });
    again();
    setTimeout(finish, limitMs);
  });
}

/** The HTML of what a reader sees: nothing hidden, and shadow trees in place. */
export function visibleHtml(root: Dom): { html: string; base: string } {
  const page: Dom = globalThis;
  // In a document without a window, copies load nothing and run nothing.
  const inert = page.document.implementation.createHTMLDocument("");
  const copyInto = (parent: Dom, node: Dom): void => {
    if (node.nodeType === 3) return parent.append(node.data);
    if (node.nodeType !== 1 || page.getComputedStyle(node).display === "none") return;
    const copy = parent.appendChild(inert.importNode(node, false));
    const slotted = node.localName === "slot" ? node.assignedNodes() : [];
    const hidden = page.getComputedStyle(node).visibility !== "visible";
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) {
      if (!(hidden && child.nodeType === 3)) copyInto(copy, child);
    }
  };
  const holder = inert.createElement("div");
  copyInto(holder, root);
  return { html: holder.innerHTML, base: root.baseURI };
}

/** `innerText` knows the layout but skips shadow trees, so their text follows it. */
export function visibleText(root: Dom): string {
  const parts = [root.matches("input, textarea") ? root.value : root.innerText ?? root.textContent];
  const visit = (scope: Dom): void => {
    for (const { shadowRoot } of [scope, ...scope.querySelectorAll("*")]) {
      if (!shadowRoot) continue;
      for (const node of shadowRoot.childNodes) {
        if (node.nodeType === 3 || node.checkVisibility?.()) parts.push(node.innerText ?? node.textContent);
      }
      visit(shadowRoot);
    }
  };
  visit(root);
  return parts.filter((part) => part.trim()).join("\n");
}

export function outerHtml(element: Dom): string {
  return element.outerHTML;
}

/** How a control takes a value. */
export function controlKind(element: Dom): "select" | "listbox" | "toggle" | "file" | "text" {
  const control = element.control ?? element;
  if (control.localName === "select") return "select";
  const takesText = control.isContentEditable || control.matches("input:not([readonly]), textarea");
  if (!takesText && control.matches("[role=combobox], [role=listbox], [aria-haspopup=listbox]")) return "listbox";
  if (control.type === "file") return "file";
  const toggles = ["checkbox", "radio", "switch", "menuitemcheckbox"];
  return toggles.includes(control.type) || toggles.includes(control.getAttribute("role")) ? "toggle" : "text";
}

export function optionLabels(element: Dom): string[] {
  return [...(element.control ?? element).options ?? []].map((option) => option.label);
}

/** Focuses an element, with the caret after its text unless it was already there. Says whether keys now go to it. */
export function takeFocus(element: Dom): boolean {
  const field = element.control ?? element;
  const { ownerDocument } = field;
  const hasFocus = (): boolean => field.contains(field.getRootNode().activeElement);
  if (field.matches("html, body") || (hasFocus() && ownerDocument.hasFocus())) return true;
  field.focus();
  if (hasFocus() && (field.isContentEditable || field.matches("input, textarea"))) {
    ownerDocument.getSelection().modify("move", "forward", "documentboundary");
  }
  return hasFocus();
}

/** What a text field holds, and its type. */
export function fieldValue(element: Dom): { value?: string; type?: string } {
  const { value, type } = element.control ?? element;
  return { value, type };
}

/** A browser shows JSON and plain text inside a page of its own making. */
export function isHtmlDocument(element: Dom): boolean {
  return /html/.test(element.ownerDocument.contentType);
}

export function pageGeometry(): { whole: Box; viewport: Box; ratio: number } {
  const { document, visualViewport: view, devicePixelRatio }: Dom = globalThis;
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const [x, y, width, height] = [view.pageLeft, view.pageTop, view.width, view.height].map(Math.round);
  return {
    whole: { x: 0, y: 0, width: Math.max(width, scrollWidth), height: Math.max(height, scrollHeight) },
    viewport: { x, y, width, height },
    ratio: devicePixelRatio,
  };
}

/** Runs an expression, a function or statements, and returns the result as JSON, or what was thrown. */
export async function runCode(element: Dom, code: string): Promise<{ json?: string; thrown?: string }> {
  const page: Dom = globalThis;
  const AsyncFunction: Dom = (async () => {}).constructor;
  const parses = (attempt: () => unknown): boolean => {
    try {
      attempt();
      return true;
    } catch (error) {
      return !(error instanceof SyntaxError);
    }
  };
  const toJson = (_key: string, value: Dom): unknown => {
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
    if (value instanceof page.Node) return value.outerHTML ?? value.textContent;
    if (value instanceof Error || value instanceof RegExp) return String(value);
    return typeof value === "object" && value?.[Symbol.iterator] && !Array.isArray(value) ? [...value] : value;
  };
  try {
    const expression = `return (${code.replace(/;\s*$/, "")}\n)`;
    const isScript = (): boolean => parses(() => new Function("eval(arguments[0])")(`throw 0;${code}`));
    const body = parses(() => new AsyncFunction(expression))
      ? expression
      // `eval` gives the value of the last statement, but takes no `return` or `await`.
      : isScript()
      ? `return eval(${JSON.stringify(code)})`
      : code;
    const value = await new AsyncFunction("element", body)(element);
    return { json: JSON.stringify(typeof value === "function" ? await value(element) : value, toJson) };
  } catch (error) {
    return { thrown: String(error) };
  }
}
