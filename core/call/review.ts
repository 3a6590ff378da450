// The longer way through `authorize`: find things out, decide, and ask once for a call with all that it will call.
import { ToolError } from "../base/error.ts";
import { decide, type Findings } from "../policy/decision.ts";
import { doubtAbout, matchingRule } from "../policy/rules.ts";
import { isConfined, type Scope } from "../policy/scope.ts";
import { sandboxStatus } from "../sandbox/confine.ts";
import { type Gated, seekApproval } from "./approval.ts";
import type { Call, Request } from "./authorize.ts";
import { parseInput } from "./input.ts";

const MAX_NESTING = 32;

export async function review(request: Request): Promise<Scope> {
  const { scope } = request;
  const gated: Gated[] = [];
  for await (const call of withNested(request, request, 0)) {
    const decision = decide(scope, call.access ?? {}, await findingsFor(call, scope));
    if (decision.verdict === "deny") {
      const step = call === request ? "" : `it calls ${call.tool.name}, and `;
      throw new ToolError("permission_denied", `${request.tool.name} was not run: ${step}${decision.reason}`);
    }
    if (decision.verdict === "ask") gated.push({ call, question: decision });
  }
  if (!gated.length) return scope;
  await seekApproval(request, gated.filter(({ call }) => !scope.approved?.has(keyOf(call))));
  return {
    ...scope,
    unconfined: gated.some(({ call, question }) => call === request && question.unconfined),
    approved: new Set(gated.filter(({ call }) => call !== request).map(({ call }) => keyOf(call))),
  };
}

function keyOf({ tool, input }: Call): string {
  return JSON.stringify([tool.name, input]);
}

async function findingsFor(call: Call, scope: Scope): Promise<Findings> {
  const { rules, approval_policy } = scope.settings;
  const status = call.access?.commands?.length && isConfined(scope) ? await sandboxStatus(scope) : undefined;
  return {
    rule: rules && matchingRule(rules, call),
    doubt: approval_policy === "untrusted" ? doubtAbout(call, rules) ?? await doubtAboutReads(call, scope) : undefined,
    noSandbox: status?.missing,
    protectedFiles: call.protectedFiles,
  };
}

async function doubtAboutReads({ access }: Call, scope: Scope): Promise<string | undefined> {
  return access?.commands?.length ? (await import("./secret_reads.ts")).doubtAboutSecrets(access, scope) : undefined;
}

async function* withNested(call: Call, request: Request, depth: number): AsyncGenerator<Call> {
  yield call;
  for (const { tool, input } of depth < MAX_NESTING ? call.access?.calls ?? [] : []) {
    const nested = await foresee(tool, input, request);
    if (nested) yield* withNested(nested, request, depth + 1);
  }
}

async function foresee(name: string, raw: unknown, { runtime, scope }: Request): Promise<Call | undefined> {
  try {
    const { tool, declaration } = await runtime.tools.resolve(name, scope);
    const input = await parseInput(tool, declaration, raw);
    const access = await tool.access?.(input, scope);
    const guard = scope.settings.guard ? new (await import("./file_guard.ts")).FileGuard(scope) : undefined;
    return { tool: declaration, input, access, protectedFiles: guard?.needingApproval(access?.write) };
  } catch (error) {
    // It may need what an earlier step makes. Its own call decides again, and reports the error if that remains.
    if (!(error instanceof ToolError)) throw error;
  }
}
