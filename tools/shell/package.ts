import { activeShell, definePackage, RUNS_PROGRAMS, SHELL_NAMES, type ToolPackage } from "../../core/kit/package.ts";
import { variable } from "../../core/kit/system.ts";
import { JQ_WASM } from "../web/jq_asset.ts";

/** Run commands, graphs of steps and background jobs. */
export const shell: ToolPackage = definePackage({
  name: "shell",
  summary: "Run commands, graphs of steps and background jobs",
  tools: {
    shell: async () => (await import("./shell.ts")).ShellTool,
    zsh: async () => (await import("./shell.ts")).ZshTool,
    bash: async () => (await import("./shell.ts")).BashTool,
    fish: async () => (await import("./shell.ts")).FishTool,
    dash: async () => (await import("./shell.ts")).DashTool,
    ksh: async () => (await import("./shell.ts")).KshTool,
    tcsh: async () => (await import("./shell.ts")).TcshTool,
    csh: async () => (await import("./shell.ts")).CshTool,
    dag: async () => (await import("../dag/dag.ts")).DagTool,
    run: async () => (await import("../dag/run.ts")).RunTool,
    ps: async () => (await import("./ps.ts")).PsTool,
    npx: async () => (await import("./npx.ts")).NpxTool,
    uvx: async () => (await import("./uvx.ts")).UvxTool,
    open: async () => (await import("../web/open.ts")).OpenTool,
    curl: async () => (await import("../web/curl.ts")).CurlTool,
    jq: async () => (await import("../web/jq.ts")).JqTool,
    wget: async () => (await import("../web/wget.ts")).WgetTool,
  },
  unlisted() {
    const all = /^(1|true|yes)$/i.test(variable("HANZO_MCP_ALL_SHELLS") ?? "");
    const listed: readonly string[] = all ? SHELL_NAMES : [activeShell() ?? "shell"];
    return Promise.resolve(["shell", ...SHELL_NAMES].filter((name) => !listed.includes(name)));
  },
  config: {
    cache: { schema: async () => (await import("../dag/config.ts")).cacheSection },
    remote_cache: { schema: async () => (await import("../dag/config.ts")).remoteCacheSection },
  },
  content: { gate: "ps", load: async () => Object.values(await import("./jobs/content.ts")) },
  assets: [JQ_WASM],
  permissions: [...RUNS_PROGRAMS, "net?"],
  toolPermissions: { run: [...RUNS_PROGRAMS, "net?", "ffi"], curl: ["net?", "write?"], wget: ["net?", "write?"] },
  bundles: ["default", "dev", "extras"],
  bundledTools: { extras: ["dag", "run", "ps", "jq"] },
});
