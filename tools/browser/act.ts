import * as z from "zod";
import { oneOrSeveral } from "../../core/kit/input.ts";
import { type Data, defineTool, passedOn, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { explain } from "./engine/failures.ts";
import type { Instance } from "./engine/instance.ts";
import { withBrowser } from "./engine/session.ts";
import { perform } from "./page/perform.ts";
import { report } from "./page/report.ts";
import { settled } from "./page/settle.ts";
import { type BrowserAction, filesOf, stepSchema } from "./page/step_schema.ts";
import { type Patience, patienceOf, secondsSchema } from "./page/targets.ts";
import { describeSaved, DOWNLOADS, type Saved } from "./page/transfers.ts";

/** Within a batch, the next step need not wait for the page to settle after these. */
const NEEDS_NO_WAIT = new Set(["fill", "focus", "type"]);

/** The `browser_act` tool: act on the current page. */
export const BrowserActTool = defineTool({
  name: "browser_act",
  description: "Act on the current page: click, fill, type, press, select, drag, scroll, upload, download, or answer " +
    "a dialog. Waits for the page to settle. Returns what changed (+ new, ~ changed, - gone) with refs to use next, " +
    "or the new page, so a snapshot afterwards is rarely needed.",
  effect: "network",
  title: "Act on page",
  keywords: "click a button, link, fill in a form, submit, log in, enter text, field, checkbox, dropdown, " +
    "hover, website, click, button, form, type into, text box, search box, sign in, login, tap, tick, " +
    "choose an option, menu, scroll, drag, upload, attach, dialog, alert, accept, dismiss",
  timeout: 300,
  stateful: true,
  input: oneOrSeveral(stepSchema, {
    snapshot: z.boolean().default(true).describe("Return what changed."),
    timeout: secondsSchema.optional().describe("Seconds to wait for an element. 10 by default."),
  }),
  cli: {
    positionals: ["action", "selector", "text"],
    prepare: fromWords,
    examples: [
      "hanzo browser act click e12",
      "hanzo browser act fill label=Email ann@example.com --submit",
      "hanzo browser act press Escape",
      "hanzo browser act upload '#avatar' me.png",
      "hanzo browser act download text=Export report.csv",
    ],
  },
  access: ({ steps }) => ({
    read: steps.flatMap(filesOf),
    write: steps.filter((step) => step.action === "download").map((step) => step.path ?? DOWNLOADS),
  }),
  call: (context, { steps, snapshot, timeout }) =>
    withBrowser(context, async (instance) => {
      const files: Saved[] = [];
      for (const [index, step] of steps.entries()) {
        context.signal.throwIfAborted();
        try {
          const saved = await take(context, instance, step, patienceOf(context, timeout), index === steps.length - 1);
          if (saved) files.push(saved);
        } catch (error) {
          throw steps.length === 1 ? error : failedAt(index, explain(error), files);
        }
      }
      const said = files.map(describeSaved);
      const focus = ["press", "focus"].includes(steps.at(-1)!.action);
      const data = files.length ? { files } : {};
      return await report(context, instance, {
        said: snapshot || said.length ? said : ["Done."],
        focus,
        content: snapshot,
        data,
      });
    }),
});

async function take(
  context: ToolContext,
  instance: Instance,
  step: BrowserAction,
  wait: Patience,
  isLast: boolean,
): Promise<Saved | void> {
  const tab = await instance.tab();
  if (step.action === "accept" || step.action === "dismiss") {
    if (!tab.dialog) throw new ToolError("no_dialog", "No dialog is open. An alert is accepted as soon as it opens.");
    return await settled(tab, context.signal, () => tab.answerDialog(step.action === "accept", step.text));
  }
  if (step.action === "download") tab.requireNoDialog();
  else await tab.requirePage();
  const act = async (): Promise<Saved | void> => {
    // Once a dialog has cut the step short, its remainder must not act later, when the dialog has been answered.
    const cut = new AbortController();
    try {
      const signal = AbortSignal.any([wait.signal, cut.signal]);
      return await tab.untilDialog(perform(context, tab, step, { ...wait, signal }));
    } catch (error) {
      // A button may close its own window.
      if (!(step.action === "click" && tab.page.isClosed() && await instance.answers())) throw error;
    } finally {
      cut.abort();
    }
  };
  const hurries = !isLast && NEEDS_NO_WAIT.has(step.action) && !step.submit;
  return await (hurries ? act() : settled(tab, context.signal, act));
}

function failedAt(index: number, error: unknown, files: Saved[]): unknown {
  if (!(error instanceof ToolError)) return error;
  const message = `Step ${index + 1} failed${index ? ", and those before it were done" : ""}. ${error.message}`;
  const details = { data: { steps_done: index, files }, text: files.map(describeSaved).join("\n"), cause: error };
  return passedOn(error, message, details);
}

/** The words after the action are its element and its value, and some actions can do without the element. */
function fromWords(input: Data): Data {
  const { selector, text, ...rest } = input;
  const { action, ref, key } = input;
  const isValue = text === undefined && key === undefined &&
    (ref !== undefined || ["press", "type", "accept"].includes(action as string));
  const [element, value] = isValue ? [undefined, selector] : [selector, text];
  const name = action === "upload" || action === "download" ? "path" : action === "drag" ? "to" : "text";
  return { ...rest, ...element !== undefined && { selector: element }, ...value !== undefined && { [name]: value } };
}
