// The first release stored an agent's request only as a digest, and its workers know only some of today's requests.
import { DEFAULT_DENY_PATTERNS } from "../../../core/kit/config.ts";
import { childScope, type ToolSet } from "../../../core/kit/runtime.ts";
import type { Config, Scope } from "../../../core/kit/tool.ts";
import type { AgentRequest, ResumeRequest, TranscriptEntry } from "../backend.ts";
import type { Assignment, Grant } from "../child/assignment.ts";
import { LIMITS } from "../child/limits.ts";
import { portablePolicy } from "../child/policy.ts";
import { digestOf } from "../digest.ts";
import type { AgentRecord } from "./ledger.ts";

interface Stored {
  record: AgentRecord;
  entries: TranscriptEntry[];
  /** Its job's request, for as long as a queue keeps that. */
  queued?: AgentRequest;
}

const DENY_PATTERNS = [".git", ".env", ".env.*", "!.env.example", ".secrets"];
const REFUSED = /^Error \((tool_disabled|unknown_tool|permission_denied|approval_required)\)/;

/** Whether a worker of that release would honour all of this request. */
export function fitsFirstRelease({ schema, worktree, resumes, policy = {} }: Assignment): boolean {
  const { guard, sandbox_policy: { deny_read, network_hosts } = {} } = policy;
  return !(schema || worktree || resumes || guard || deny_read?.length || network_hosts);
}

/** The request as that release would have made it, which had no `pass_env` and opened fewer dotenv templates. */
export function asFirstRelease(request: AgentRequest): AgentRequest {
  if (!request.policy) return request;
  const { pass_env: _added, ...policy } = request.policy;
  const isDefault = policy.deny_patterns?.join("\n") === DEFAULT_DENY_PATTERNS.join("\n");
  return { ...request, policy: isDefault ? { ...policy, deny_patterns: DENY_PATTERNS } : policy };
}

/** What such an agent was asked with, or else no more than its transcript proves that it had. */
export async function recoverAssignment(
  stored: Stored,
  asked: ResumeRequest,
  { tools, scope }: { tools: ToolSet; scope: Scope },
): Promise<Omit<Assignment, "prompt">> {
  const { record: { agent_id, description }, entries } = stored;
  const results = entries.filter((it) => it.type === "result").filter(({ text }) => !REFUSED.test(text));
  const used = await tools.declarations(
    [...new Set(results.map(({ name }) => name))].filter((it) => tools.names.includes(it)),
  );
  const names = used.map(({ name }) => name);
  const policy = asked.policy ?? portablePolicy(childScope(scope));
  const found = stored.queued ??
    await requestWithDigest(stored, scope, { ...asked, policy }, [names, [...new Set(used.map((it) => it.package))]]);
  // Its extra folders were recorded nowhere.
  const grantFor = (policy: Config): Grant => ({
    policy: { ...policy, pass_env: [] },
    local: { allowedPaths: [], writableRoots: [], allowRead: [], allowRules: policy.rules?.allow ?? [] },
  });
  if (found) return { ...found, resumes: { agent_id, grants: [grantFor(found.policy ?? {})] } };
  const wrote = used.some((tool) =>
    tool.package === "fs" && tool.effect === "write" && results.some(({ name, ok }) => ok && name === tool.name)
  );
  const sandbox_policy = { mode: wrote ? "workspace-write" : "read-only", network_access: false } as const;
  const warning = `The policy of ${agent_id} was not recorded, so this agent has only the tools that it used, ` +
    `no network${wrote ? "" : " and no right to write"}. For more, give its transcript to a new agent.`;
  const grants = [grantFor({ sandbox_policy, inherit_environment: false })];
  return { description, tools: names, resumes: { agent_id, grants, warning } };
}

/** Tries the usual requests under today's config against the digest. A match is the very request. */
async function requestWithDigest(
  { record, entries }: Stored,
  { settings: { agent: set = {} } }: Scope,
  { policy = {}, callable }: ResumeRequest,
  toolLists: string[][],
): Promise<AgentRequest | undefined> {
  const { approval_policy, inherit_environment, tools, rules, sandbox_policy: now = {} } = policy;
  const { mode, exclude_tmpdir_env_var, exclude_slash_tmp, allow_git_writes } = now;
  const sandboxes = combinations({ mode: [mode, "workspace-write", "read-only"], network_access: [true, false] })
    .map((it) => ({ ...it, exclude_tmpdir_env_var, exclude_slash_tmp, allow_git_writes }));
  const policies = combinations({ sandbox_policy: sandboxes, deny_patterns: [DENY_PATTERNS, policy.deny_patterns] })
    .map((it) => ({ ...it, approval_policy, inherit_environment, tools, rules }));
  // An agent that met a limit has it in its error.
  const met = (pattern: RegExp): number | undefined =>
    Number(pattern.exec(record.error?.message ?? "")?.[1]) || undefined;
  const candidates = combinations({
    tools: [undefined, ...toolLists],
    model: [undefined, record.model, record.model?.split("/")[0]],
    background: [record.background || undefined],
    maxSteps: [met(/in (\d+) steps/) ?? set.max_steps, LIMITS.max_steps],
    maxTokens: [met(/budget of (\d+)/) ?? set.max_tokens, LIMITS.max_tokens],
    deadline: [met(/deadline of ([\d.]+)s/) ?? set.deadline],
    policy: policies,
  });
  for (const candidate of candidates) {
    const request = { ...candidate, description: record.description, prompt: entries[0].text, callable };
    if (await digestOf(request) === record.digest) return request;
  }
}

/** Every way to take one value from each list. */
function combinations(choices: Record<string, unknown[]>): object[] {
  return Object.entries(choices).reduce<object[]>(
    (found, [key, values]) => found.flatMap((it) => [...new Set(values)].map((value) => ({ ...it, [key]: value }))),
    [{}],
  );
}
