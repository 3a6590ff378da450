// The kernel does not say that it was the sandbox that refused, so this goes by what the command printed.
import { passedOn, ToolError } from "../base/error.ts";
import type { Data, Success } from "../base/result.ts";
import { allowsNetwork } from "../config/settings.ts";
import type { Scope } from "../policy/scope.ts";
import type { Caller } from "../protocol/caller.ts";
import { writableRoots } from "../sandbox/roots.ts";
import { seekApproval } from "./approval.ts";
import type { Request } from "./authorize.ts";

const REFUSED =
  /read-only file system|permission denied(?! \(publickey)|operation not permitted|\b(EROFS|EACCES|EPERM)\b/i;
const UNREACHABLE = new RegExp(
  "network is unreachable|could(n't| not) (resolve|connect)|failed to connect|connection refused|name resolution|" +
    "name or service not known|dns error|\\b(ENETUNREACH|ECONNREFUSED|EAI_AGAIN|ENOTFOUND)\\b",
  "i",
);
const TAIL = 16_384;

/** The line of output that suggests that the sandbox stopped something. */
function likelyDenial(output: string, network: boolean): string | undefined {
  return output.slice(-TAIL).split("\n").find((line) => REFUSED.test(line) || (!network && UNREACHABLE.test(line)))
    ?.trim().slice(0, 300);
}

/** Runs a confined call. After a likely denial it says what is allowed, and under `on-failure` offers one rerun. */
export async function runConfined(
  request: Request,
  attempt: (scope: Scope, caller: Caller) => Promise<Success>,
): Promise<Success> {
  const { scope, caller } = request;
  const network = allowsNetwork(scope.settings);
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
    const denied = scope.driver === "model" && likelyDenial(stderrOf(result.data), network);
    return denied ? { ...result, text: `${result.text}\n${explanation(request)}` } : result;
  } catch (error) {
    if (!(error instanceof ToolError) || error.code !== "command_failed") throw error;
    failed = error;
  }
  const line = [stderrOf(failed.data), streamed.stderr, failed.text ?? "", streamed.stdout]
    .map((text) => likelyDenial(text, network)).find(Boolean);
  if (!line) throw failed;
  const amended = (note: string): ToolError => passedOn(failed, `${failed.message} ${note}`, failed);
  if (scope.settings.approval_policy !== "on-failure") throw amended(explanation(request));
  const reason = `It failed in the sandbox with "${line}". Approving runs all of it again, outside the sandbox.`;
  try {
    const question = { verdict: "ask", reason, remedy: "", unconfined: true } as const;
    await seekApproval(request, [{ call: request, question }]);
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === "cancelled") throw error;
    const why = error.code === "permission_denied"
      ? "The user denied a rerun outside it."
      : "Nobody could approve a rerun.";
    throw amended(`${explanation(request)} ${why}`);
  }
  return await attempt({ ...scope, unconfined: true }, caller);
}

function stderrOf(data?: Data): string {
  return typeof data?.stderr === "string" ? data.stderr : "";
}

function explanation({ scope, tool, caller }: Request): string {
  const { approval_policy, sandbox_policy: { mode, allow_git_writes } } = scope.settings;
  const { project, temporary } = writableRoots(scope);
  const roots = [...new Set([...project, ...temporary])].join(", ");
  const writes = mode === "read-only" || !roots
    ? "nothing can be written"
    : `only ${roots} can be written, without hanzo's own files${allow_git_writes ? "" : " and .git"}`;
  const canEscalate = caller.ask && tool.inputSchema.properties?.escalate && scope.driver === "model" &&
    (approval_policy === "on-request" || approval_policy === "untrusted");
  const wayOut = canEscalate
    ? "To ask the user to run it outside the sandbox, call again with `escalate` set to your reason."
    : "The user can widen sandbox_policy (writable_roots, network_access or mode). " +
      "With approval_policy on-request and someone to ask, `escalate` asks for one run outside it.";
  const network = allowsNetwork(scope.settings) ? "on" : "off";
  return `The sandbox (${mode}) probably blocked this: ${writes}, and the network is ${network}. ${wayOut}`;
}
