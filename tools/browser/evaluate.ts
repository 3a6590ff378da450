import type { Page } from "playwright-core";
import * as z from "zod";
import { defineTool, messageOf, settlesWithin, ToolError } from "../../core/kit/tool.ts";
import { isClosed } from "./engine/failures.ts";
import { withBrowser } from "./engine/session.ts";
import { runCode } from "./page/scripts.ts";
import { locateIfNamed, patienceOf, secondsSchema, targetFields } from "./page/targets.ts";

type Evaluated = Awaited<ReturnType<typeof runCode>>;

/** The `browser_evaluate` tool: run JavaScript in the current page, or on one element and in its frame. */
export const BrowserEvaluateTool = defineTool({
  name: "browser_evaluate",
  description: "Run JavaScript in the current page, or on one element and in its frame. Returns the result as JSON.",
  effect: "network",
  title: "Run script in page",
  keywords: "JavaScript, JS, eval, execute, DOM, localStorage, script in the page, snippet, inject, " +
    "computed style",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    code: z.string().min(1).describe("An expression, statements, or a function, which is called with the element."),
    ...targetFields,
    playwright: z.boolean().optional().describe(
      "The code is a function such as `async (page) => …` that gets Playwright's page. It runs outside any sandbox.",
    ),
    timeout: secondsSchema.default(30).describe("Seconds until the script is stopped."),
  }),
  cli: {
    positionals: ["code"],
    stdin: "code",
    examples: ["hanzo browser evaluate document.title", "hanzo browser evaluate 'a => a.href' --ref e12"],
  },
  access: ({ playwright }) =>
    playwright ? { unconfined: "Playwright code runs inside hanzo, with all of the user's access.", hosts: ["*"] } : {},
  call: (context, { code, playwright, timeout, ...target }) =>
    withBrowser(context, async (instance) => {
      const tab = await instance.tab();
      await tab.requireAnswer();
      const element = await locateIfNamed(tab, target, patienceOf(context));
      const running = tab.withoutDialog(
        playwright ? runPlaywright(tab.page, code) : (element ?? tab.page.locator(":root")).evaluate(runCode, code),
      );
      if (!await settlesWithin(running, timeout * 1000)) {
        throw new ToolError("timeout", `The script did not finish within ${timeout}s. Pass a longer timeout.`);
      }
      const { json, thrown } = await running;
      if (thrown !== undefined) throw new ToolError("script_error", `The script threw ${thrown}`);
      return { text: json ?? "undefined", data: { result: json === undefined ? null : JSON.parse(json) } };
    }),
});

async function runPlaywright(page: Page, code: string): Promise<Evaluated> {
  try {
    const result = await new Function("page", `return (${code.replace(/;\s*$/, "")}\n)`)(page);
    return { json: JSON.stringify(typeof result === "function" ? await result(page) : result) };
  } catch (error) {
    if (isClosed(error)) throw error;
    return { thrown: messageOf(error) };
  }
}
