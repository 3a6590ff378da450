// Tries an executable as a user would, since a build can succeed and make a file that does not work.
import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../core/base/error.ts";

interface Trial {
  what: string;
  args: string[];
  stdin?: string;
  prints: RegExp;
  exitCode?: number;
  /** It needs no permission but to read. */
  onlyReads?: true;
}

const SECONDS = 120;
const HELLO = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "build", version: "1" } };
const PLUGIN = `export default ({ defineTool, z }) => [
  defineTool({ name: "trial", description: "A trial.", effect: "read", input: z.object({}), call: (): string => \`\${6 * 7}\` }),
];`;

const TRIALS: Trial[] = [
  { what: "a read", args: ["fs", "read", "a.txt"], prints: /^a needle\n$/, onlyReads: true },
  { what: "a search", args: ["fs", "search", "ne+dle"], prints: /a needle/ },
  { what: "a graph", args: ["dag", "--shell=sh", "echo $((6 * 7))x", "exit 3"], prints: /42x/, exitCode: 3 },
  { what: "a plugin", args: ["trial"], prints: /^42\n$/ },
  { what: "starting itself again", args: ["jq", "-n", "6 * 7"], prints: /^42\n$/ },
  {
    what: "an MCP handshake",
    args: ["mcp"],
    stdin: [{ id: 1, method: "initialize", params: HELLO }, { id: 2, method: "tools/list" }]
      .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join(""),
    prints: /"serverInfo"[^]*"name":"read"/,
    onlyReads: true,
  },
];

/** What the executable failed at, or `undefined` if it works. It unpacks into `cache`. */
export async function tryExecutable(path: string, cache: string, onlyReads = false): Promise<string | undefined> {
  const root = Deno.makeTempDirSync({ prefix: "hanzo-trial-" });
  try {
    for (const folder of ["work", "home/plugins/trial"]) mkdirSync(`${root}/${folder}`, { recursive: true });
    Deno.writeTextFileSync(`${root}/work/a.txt`, "a needle\n");
    Deno.writeTextFileSync(`${root}/home/plugins/trial/mod.ts`, PLUGIN);
    const env = { PATH: "/usr/bin:/bin", HOME: root, HANZO_HOME: `${root}/home`, HANZO_CACHE_DIR: resolve(cache) };
    for (const trial of TRIALS.filter((it) => it.onlyReads || !onlyReads)) {
      const problem = await attempt(resolve(path), trial, { cwd: `${root}/work`, env }).catch(messageOf);
      if (problem) return `it failed ${trial.what} (hanzo ${trial.args.join(" ")}): ${problem}`;
    }
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function attempt(
  program: string,
  { args, stdin = "", prints, exitCode = 0 }: Trial,
  place: Deno.CommandOptions,
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(SECONDS * 1000);
  const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(program, { ...place, ...streams, args, signal, clearEnv: true }).spawn();
  // It may exit without reading its input, and its output then tells why.
  const [output] = await Promise.all([
    child.output(),
    Promise.allSettled([new Blob([stdin]).stream().pipeTo(child.stdin)]),
  ]);
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (signal.aborted) return `it did not end in ${SECONDS}s`;
  if (output.code === exitCode && prints.test(stdout)) return undefined;
  return `it exited with ${output.code} and printed ${JSON.stringify((stdout + stderr).slice(0, 500))}`;
}
