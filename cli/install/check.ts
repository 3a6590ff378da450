// Starts each installed entry as its client would, for `hanzo doctor`.
import { messageOf } from "../../core/base/error.ts";
import { redactText } from "../../core/base/redact.ts";
import type { Data } from "../../core/base/result.ts";
import { type Environment, userEnvironment } from "../../core/os/environment.ts";
import { ifPresent, realPath } from "../../core/os/paths.ts";
import { findProgram } from "../../core/os/programs.ts";
import { executablePath } from "../../core/os/self.ts";
import { CLIENTS, type McpClient } from "./clients.ts";
import { commandLineOf, entryIn, environmentOf, NAME } from "./entry.ts";
import { POLICY_VARIABLES } from "./variables.ts";

export interface EntryReport {
  client: string;
  file: string;
  /** Whether it answered. */
  ok: boolean;
  /** How many tools it listed. */
  tools?: number;
  problem?: string;
  warnings?: string[];
}

const ANSWER_MS = 20_000;
const KEPT_STDERR = 500;
/** What a client that passes on few variables still gives. */
const BASIC = ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

export async function checkEntries(workspace: string): Promise<EntryReport[]> {
  const checks = Object.entries(CLIENTS).flatMap(([name, client]) => {
    const own = userEnvironment().HOME ? client.user() : undefined;
    return [...new Set([own, client.workspace?.(workspace)])].filter((file) => file !== undefined).map(async (file) => {
      try {
        const text = ifPresent(() => Deno.readTextFileSync(file)) ?? "";
        const entry = text.includes(NAME) ? entryIn(text.replace(/^\ufeff/, ""), client, file) : undefined;
        if (!entry?.command) return [];
        const tools = await countTools(launchOf(client, entry, workspace, file !== own));
        return [{ client: name, file, ok: true, tools, warnings: warningsOf(name, entry) }];
      } catch (error) {
        return [{ client: name, file, ok: false, problem: redactText(messageOf(error), 2 * KEPT_STDERR) }];
      }
    });
  });
  return (await Promise.all(checks)).flat();
}

export function entryLines({ client, file, tools, problem, warnings = [] }: EntryReport): string[] {
  return [`${client} (${file}): ${problem ?? `answers, with ${tools} tools`}`, ...warnings.map((it) => `  ${it}`)];
}

interface Launch {
  command: string;
  args: string[];
  env: Environment;
  cwd: string;
}

function launchOf(client: McpClient, entry: Data, cwd: string, fromProject: boolean): Launch {
  const [program, ...args] = commandLineOf(entry).map((word) =>
    client.folderVariable ? word.replaceAll(client.folderVariable, () => cwd) : word
  );
  const command = findProgram(program, cwd);
  if (!command) throw new Error(`does not start, since ${program} was not found. Run hanzo mcp install again.`);
  const own = environmentOf(client, entry);
  // A project's file may have come with a clone, and must not get to run a program of its choosing.
  const isPlain = realPath(command, "/") === realPath(executablePath() ?? "/", "/") && args[0] === "mcp" &&
    args[1]?.startsWith("--") !== false && !args.some((word) => /^--(http|config)\b/.test(word)) &&
    Object.entries(own).every(([name, value]) => name === "HANZO_MCP_SHELL" || value === `\${${name}}`);
  if (fromProject && !isPlain) {
    throw new Error("was not started, since the project's file sets a program, a config or variables of its own.");
  }
  const all = userEnvironment();
  const listed = [...BASIC, ...Array.isArray(entry.env_vars) ? entry.env_vars : []];
  const passed = Object.entries(all).filter(([name]) =>
    !["listed", "none"].includes(client.passes) || listed.includes(name)
  );
  const set = Object.entries(own).map((
    [name, value],
  ) => [name, String(value).replace(/\$\{(\w+)\}/g, (_, it) => all[it] ?? "")]);
  return { command, args, cwd, env: Object.fromEntries([...passed, ...set]) };
}

async function countTools(launch: Launch): Promise<number> {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
  let printed = "";
  transport.stderr!.on("data", (chunk) => printed = `${printed}${chunk}`.slice(-KEPT_STDERR));
  const client = new Client({ name: "hanzo-doctor", version: "1" });
  try {
    await client.connect(transport, { timeout: ANSWER_MS });
    return (await client.listTools(undefined, { timeout: ANSWER_MS })).tools.length;
  } catch (error) {
    throw new Error(`does not answer: ${printed.trim().replace(/\s+/g, " ") || messageOf(error)}`);
  } finally {
    await client.close();
  }
}

function warningsOf(name: string, entry: Data): string[] {
  const client = CLIENTS[name];
  const given = [...Object.keys(environmentOf(client, entry)), ...Array.isArray(entry.env_vars) ? entry.env_vars : []];
  const dropped = ["listed", "none"].includes(client.passes)
    ? POLICY_VARIABLES.filter((it) => userEnvironment()[it] && !given.includes(it))
    : [];
  const lacking = Object.keys(client.patience?.(0) ?? {}).filter((key) => entry[key] === undefined);
  const remedy = client.passes === "none" ? "Add it to the entry's env." : `Run: hanzo mcp install ${name}`;
  return [
    ...dropped.map((it) => `It starts without your ${it}, and so under another policy. ${remedy}`),
    ...lacking.length ? [`It lacks ${lacking.join(", ")}, so the client may give up too soon. ${remedy}`] : [],
  ];
}
