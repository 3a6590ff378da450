import assert from "node:assert/strict";
import * as protocol from "../../core/protocol/mod.ts";
import { connect } from "../support/mcp.ts";
import { Project } from "../support/project.ts";

const { AgentConfig, AskForApproval, SandboxPolicy } = protocol;

Deno.test("policies have their wire names and defaults", () => {
  assert.equal(AskForApproval.parse(AskForApproval.UnlessTrusted), "untrusted");
  assert.deepEqual(protocol.sandboxPolicyToWire(SandboxPolicy.WorkspaceWrite()), {
    mode: "workspace-write",
    network_access: false,
    exclude_tmpdir_env_var: false,
    exclude_slash_tmp: false,
    allow_git_writes: true,
  });
  const sandbox_policy = SandboxPolicy.WorkspaceWrite({ writable_roots: ["/a"] });
  assert.deepEqual(AgentConfig.parse({ sandbox_policy }).sandbox_policy, protocol.sandboxPolicyToWire(sandbox_policy));
  const { approval_policy, sandbox_policy: byDefault, timeout_ms } = AgentConfig.parse({});
  assert.deepEqual([approval_policy, byDefault, timeout_ms], ["on-request", SandboxPolicy.ReadOnly, 30_000]);
  assert.equal(protocol.ApprovalResponse.parse({}).decision, "denied");
  assert.ok(!SandboxPolicy.safeParse({ mode: "ReadOnly" }).success);
});

Deno.test("messages keep their wire form, and a malformed one is refused", () => {
  const changes = {
    a: { add: { content: "a" } },
    b: { update: { unified_diff: "", move_path: null, original_content: "", new_content: "" } },
  };
  const event = (msg) => ({ id: "1", event_seq: 0, msg: { call_id: "c", ...msg } });
  const messages = [
    [protocol.Submission, { id: "1", op: { type: "exec_approval", id: "c", decision: "approved_for_session" } }],
    [protocol.Submission, {
      id: "1",
      op: { type: "register_approved_command", command: ["ls"], match_kind: "prefix" },
    }],
    [protocol.Event, event({ type: "exec_approval_request", command: ["ls"], cwd: "/" })],
    [protocol.Event, event({ type: "apply_patch_approval_request", changes })],
    [protocol.Event, event({ type: "patch_apply_begin", auto_approved: true, changes })],
    [protocol.Event, event({ type: "exec_command_output_delta", stream: "stdout", chunk: "aGk=" })],
    [protocol.ServerRequest, {
      method: "applyPatchApproval",
      id: 1,
      params: { conversation_id: "x", call_id: "c", file_changes: changes },
    }],
    [protocol.ResponseItem, { type: "function_call", name: "read", arguments: "{}", call_id: "c" }],
  ];
  for (const [schema, message] of messages) assert.deepEqual(schema.parse(message), message);
  assert.ok(
    !protocol.Event.safeParse(event({ type: "exec_command_output_delta", stream: "stdout", chunk: "!" })).success,
  );
  assert.ok(!protocol.FileChange.safeParse({ add: { content: "" }, delete: { content: "" } }).success);
  assert.deepEqual(protocol.durationOf(1999.9996), { secs: 2, nanos: 0 });
  const next = protocol.eventSequence("1");
  assert.deepEqual(["error", "error", "task_started"].map((type) => next({ type }).event_seq), [0, 1, 0]);
});

Deno.test("--json and tools/list are what the schemas say", async () => {
  using project = new Project({ "a.txt": "a" });
  for (const path of ["a.txt", "missing"]) {
    const printed = JSON.parse((await project.run(["fs", "read", path, "--json"])).stdout);
    assert.deepEqual(protocol.ToolResponse.parse(printed), printed);
  }
  await using server = await connect(project);
  assert.ok(protocol.ToolSpec.array().min(3).parse((await server.client.listTools()).tools));
});
