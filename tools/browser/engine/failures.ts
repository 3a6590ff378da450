import { type ErrorCode, messageOf, ToolError } from "../../../core/kit/tool.ts";

const CLOSED = /has been closed|Target crashed|Page crashed|browser exited|Connection closed/;
const BAD_INPUT =
  /while parsing|Unknown engine|not a valid (selector|XPath)|Unknown key|Invalid (timezone|glob)|Malformed value|Element is not an? |Page range/;
/** The lines of Playwright's call log that say why an action kept waiting. */
const OBSTACLE = /element is (not|outside) .*|<.*intercepts pointer events|did not find some options|.*was detached.*/g;

/** The first line of a Playwright error, without the name of the method. */
export function briefly(error: unknown): string {
  return plain(error).replace(/^(.*:)\n/, "$1 ").split("\n")[0].replace(/^\w+\.\w+: (Error: )?/, "").replace(/\.$/, "");
}

export function isTimeout(error: unknown): boolean {
  return error instanceof Error && error.name === "TimeoutError";
}

export function isClosed(error: unknown): boolean {
  return CLOSED.test(messageOf(error));
}

/** Gives an error of Playwright's a code and a way out. Any other passes through. */
export function explain(error: unknown): unknown {
  if (error instanceof ToolError || !(isClosed(error) || /^\w+\.\w+: /.test(messageOf(error)))) return error;
  const coded = (code: ErrorCode, message: string): ToolError => new ToolError(code, message, { cause: error });
  const reason = briefly(error);
  if (isClosed(error)) return coded("browser_closed", "The tab or the browser closed or crashed during the call.");
  if (isTimeout(error)) {
    const obstacle = plain(error).match(OBSTACLE)?.at(-1);
    if (obstacle) return coded("not_actionable", `The element did not become ready: ${obstacle.trim()}.`);
    return coded("timeout", `The page did not answer: ${reason}. Pass a longer timeout, or close a tab that hangs.`);
  }
  if (/net::ERR_/.test(reason)) {
    return coded("network_error", `${reason}.${/CONNECTION_REFUSED/.test(reason) ? " Is the server running?" : ""}`);
  }
  return coded(BAD_INPUT.test(reason) ? "invalid_input" : "browser_error", `${reason}.`);
}

function plain(error: unknown): string {
  // deno-lint-ignore no-control-regex
  return messageOf(error).replace(/\x1b\[\d+m/g, "");
}
