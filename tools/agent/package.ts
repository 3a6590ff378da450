import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Hand tasks to child agents that work with hanzo's tools. */
export const agent: ToolPackage = definePackage({
  name: "agent",
  summary: "Hand tasks to child agents that work with hanzo's tools",
  tools: {
    agent_run: async () => new (await import("./run.ts")).AgentTool(),
    agent_resume: async () => new (await import("./resume.ts")).AgentResumeTool(),
    agent_get: async () => new (await import("./get.ts")).AgentGetTool(),
    agent_wait: async () => new (await import("./wait.ts")).AgentWaitTool(),
    agent_cancel: async () => new (await import("./cancel.ts")).AgentCancelTool(),
    agent_list: async () => new (await import("./list.ts")).AgentListTool(),
  },
  permissions: ALL_PERMISSIONS,
  config: { agent: { schema: async () => (await import("./config.ts")).agentSection } },
  bundles: ["ai", "extras"],
});
