// The kernel does not say that it was the sandbox that refused, so this goes by what the command printed.
import { passedOn, ToolError } from "../base/error.ts";
import type { Data, Success } from "../base/result.ts";
import { allowsNetwork, needsSandbox } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";
import type { Caller } from "../protocol/caller.ts";
import { writableRoots } from "../sandbox/roots.ts";
import { seekApproval } from "./approval.ts";
import type { Request } from "./authorize.ts";

const REFUSED = /read-only file system|permission denied|operation not permitted|\b(EROFS|EACCES|EPERM)\b/i;
/** How tools put it in their own words. */
const UNWRITABLE = /\b(not|any|no) writ(e-?)?able|check your permissions|unable to create temporary/i;
const UNREACHABLE = new RegExp(
  "network is unreachable|could(n't| not) (resolve|connect)|failed to connect|connection refused|name resolution|" +
    "name or service not known|dns error|\\b(ENETUNREACH|ECONNREFUSED|EAI_AGAIN|ENOTFOUND)\\b",
  "i",
);
const TAIL = 16_384;
/** Words that are worth a closer look even when the command succeeded. */
const COMPLAINT = /denied|permitted|read-only|busy|no such file|is a directory|could not|unable|\bE[A-Z]{4,}\b/i;
/** Installers of git hooks pass this on to stdout, and succeed. */
const RELAYED = /^error: could not write config file .*/m;

/** A command, a kernel's cell, or the tool of another MCP server. */
const PROGRAM_FAILED = ["command_failed", "cell_failed", "tool_failed"];

interface Denial {
  line: string;
  /** The part of the sandbox and its setting, where the output tells. */
  text?: string;
}

/** What suggests that the sandbox stopped something. */
async function likelyDenial(request: Request, outputs: string[], failed: boolean): Promise<Denial | undefined> {
  const { scope, access } = request;
  const lines = outputs.flatMap((output) => output.slice(-TAIL).split("\n"));
  const offline = !allowsNetwork(scope.settings) || !!scope.settings.sandbox_policy.network_hosts;
  const line = lines.find((it) =>
    REFUSED.test(it) || (failed && UNWRITABLE.test(it)) || (offline && UNREACHABLE.test(it))
  );
  if (failed || lines.some((it) => COMPLAINT.test(it))) {
    const command = (access?.commands ?? []).flat().join(" ");
    const cause = await (await import("./denial_causes.ts")).causeOf(scope, { command, lines, failed });
    if (cause) return cause;
  }
  return line && !/\(publickey/.test(line) ? { line } : undefined;
}

/** Runs a confined call. After a likely denial it says what is allowed, and under `on-failure` offers one rerun. */
export async function runConfined(
  request: Request,
  attempt: (scope: Scope, caller: Caller) => Promise<Success>,
): Promise<Success> {
  const { scope, caller } = request;
  const streamed = { stdout: "", stderr: "" };
  const decoder = new TextDecoder();
  const output: Caller["output"] = caller.output && ((stream, bytes) => {
    streamed[stream] = (streamed[stream] + decoder.decode(bytes.subarray(-TAIL))).slice(-TAIL);
    caller.output!(stream, bytes);
  });
  let failed: ToolError;
  try {
    const result = await attempt(scope, { ...caller, output });
    // As in `touch /etc/x; echo done`.
    if (scope.driver !== "model" && !scope.settings.guard) return result;
    const relayed = RELAYED.exec(`${result.text.slice(-TAIL)}\n${streamed.stdout}`) ?? [];
    const denial = await likelyDenial(request, [stderrOf(result.data), streamed.stderr, ...relayed], false);
    if (denial && scope.driver === "model") {
      return { ...result, text: `${result.text}\n${explanation(request, denial)}` };
    }
    if (denial?.text) caller.log?.("warning", denial.text);
    return result;
  } catch (error) {
    if (!(error instanceof ToolError) || !PROGRAM_FAILED.includes(error.code)) throw error;
    failed = error;
  }
  const steps = (failed.data?.nodes as Data[] | undefined)?.filter(({ status }) => status === "failed") ?? [];
  const printed = steps.flatMap((step) => [stderrOf(step), typeof step.stdout === "string" ? step.stdout : ""]);
  // In a graph, what the other steps printed is not why it failed.
  const outputs = printed.some(Boolean)
    ? printed
    : [stderrOf(failed.data), streamed.stderr, failed.text ?? "", streamed.stdout];
  const denial = await likelyDenial(request, outputs, true);
  if (!denial) throw failed;
  const amended = (note: string): ToolError => passedOn(failed, `${failed.message} ${note}`, failed);
  // A kernel or a server stays in the sandbox that it was started in.
  if (scope.settings.approval_policy !== "on-failure" || failed.code !== "command_failed") {
    // A terminal shows no message for a single command, which has spoken for itself.
    if ((denial.text || needsSandbox(scope.settings)) && output && failed.data?.nodes === undefined) {
      caller.log?.("warning", explanation(request, denial));
    }
    throw amended(explanation(request, denial));
  }
  const line = denial.line.trim().slice(0, 300);
  const reason = `It failed in the sandbox with "${line}". Approving runs all of it again, outside the sandbox.`;
  try {
    const question = { verdict: "ask", reason, remedy: "", unconfined: true } as const;
    await seekApproval(request, [{ call: request, question }]);
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === "cancelled") throw error;
    const why = error.code === "permission_denied"
      ? "The user denied a rerun outside it."
      : "Nobody could approve a rerun.";
    throw amended(`${explanation(request, denial)} ${why}`);
  }
  return await attempt({ ...scope, unconfined: true }, caller);
}

function stderrOf(data?: Data): string {
  return typeof data?.stderr === "string" ? data.stderr : "";
}

function explanation({ scope, tool, caller }: Request, { text }: Denial): string {
  const { approval_policy, sandbox_policy: { mode, allow_git_writes, network_hosts } } = scope.settings;
  const canEscalate = caller.ask && tool.inputSchema.properties?.escalate && scope.driver === "model" &&
    (approval_policy === "on-request" || approval_policy === "untrusted");
  const escalate = canEscalate
    ? "To ask the user to run it outside the sandbox, call again with `escalate` set to your reason."
    : "With approval_policy on-request and someone to ask, `escalate` asks for one run outside it.";
  if (text && !tool.inputSchema.properties?.escalate) return text;
  if (text) return `${text} ${canEscalate ? escalate : "Or `escalate` asks them for one run outside the sandbox."}`;
  const { project, temporary } = writableRoots(scope);
  const roots = [...new Set([...project, ...temporary])].join(", ");
  const writes = mode === "read-only" || !roots
    ? "nothing can be written"
    : `only ${roots} can be written, without hanzo's own files${allow_git_writes ? "" : " and .git"}`;
  const network = !allowsNetwork(scope.settings)
    ? "off"
    : network_hosts
    ? "open only to sandbox_policy.network_hosts, through the proxy in HTTPS_PROXY"
    : "on";
  const widen = canEscalate ? "" : "The user can widen sandbox_policy (writable_roots, network_access or mode). ";
  return `The sandbox (${mode}) probably blocked this: ${writes}, and the network is ${network}. ${widen}${escalate}`;
}
