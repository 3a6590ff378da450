import { ToolError, toToolError } from "../../core/base/error.ts";
import type { Outcome } from "../../core/base/result.ts";
import { plainText } from "../../core/os/capture.ts";
import { parentOf, realPath } from "../../core/os/paths.ts";
import { hasPassed } from "../../tools/dag/events.ts";
import type { Labels, RunData } from "./view.ts";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** XML 1.0 cannot hold these, even as references. */
const FORBIDDEN = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

/** Finds a bad path before the run, and leaves no earlier run's report to be taken for this one's. */
export function prepareReport(path: string): void {
  try {
    Deno.mkdirSync(parentOf(realPath(path, Deno.cwd())), { recursive: true });
    Deno.writeTextFileSync(path, "");
  } catch (thrown) {
    throw new ToolError("invalid_input", `--junit ${path} cannot be written: ${toToolError(thrown).message}`);
  }
}

export function writeReport(
  path: string,
  { nodes, duration_ms }: RunData,
  labels: Labels,
  outcome: Outcome,
  tool: string,
): void {
  const verdicts = nodes.map((node) => verdictOf(node, outcome));
  const count = (tag: string): number => verdicts.filter((verdict) => verdict?.tag === tag).length;
  const totals =
    `name="hanzo ${tool}" tests="${nodes.length}" failures="${count("failure")}" errors="${count("error")}" ` +
    `skipped="${count("skipped")}" time="${duration_ms / 1000}"`;
  const cases = nodes.flatMap(({ id, duration_ms, stdout, stderr }, index) => {
    const verdict = verdicts[index];
    const detail = verdict?.tag === "skipped" ? "" : xml(stderr || stdout);
    return [
      `    <testcase name="${xml(labels.get(id)!)}" classname="${tool}" time="${duration_ms / 1000}">`,
      ...verdict ? [`      <${verdict.tag} message="${xml(verdict.message)}">${detail}</${verdict.tag}>`] : [],
      ...stdout ? [`      <system-out>${xml(stdout)}</system-out>`] : [],
      ...stderr ? [`      <system-err>${xml(stderr)}</system-err>`] : [],
      "    </testcase>",
    ];
  });
  const opening = ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites ${totals}>`, `  <testsuite ${totals}>`];
  Deno.writeTextFileSync(path, [...opening, ...cases, "  </testsuite>", "</testsuites>", ""].join("\n"));
}

function verdictOf(node: RunData["nodes"][number], outcome: Outcome): { tag: string; message: string } | undefined {
  const { status, error, allowed, reason } = node;
  if (hasPassed(status)) return undefined;
  if (status === "skipped") return { tag: "skipped", message: reason! };
  if (allowed) return { tag: "skipped", message: `It is allowed to fail. ${error!.message}` };
  if (status === "failed") return { tag: "failure", message: error!.message };
  return { tag: "error", message: outcome.ok ? "It had not finished." : outcome.error.message };
}

function xml(text: string): string {
  return plainText(text).replace(FORBIDDEN, "\uFFFD").replace(/[&<>"]/g, (character) => ENTITIES[character]);
}
