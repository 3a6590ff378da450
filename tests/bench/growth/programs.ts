// The other programs that a row may need on its stage.
import { startMariadb } from "../../support/mariadb.ts";
import { startPostgres } from "../../support/postgres.ts";
import { startScreen } from "../../support/screen.ts";
import { PYTHON } from "../../tools/jupyter/notebooks.ts";
import { fresh, many } from "./samples.ts";
import type { Call, Stage } from "./stage.ts";

/** Opens a page in the browser. */
export async function open(stage: Stage, html: string) {
  await stage.call("browser_navigate", { url: stage.publish(`/${fresh()}`, html), snapshot: false });
}

/** Prepares for a call on a page of some size. */
export const onPage = (html: (size: number) => string, ...call: Call) => async (size: number, stage: Stage) => {
  await open(stage, html(size));
  return call;
};

/** Runs a command as a background job, and returns its id once it has ended. */
export async function job(stage: Stage, command: string) {
  const id = /shell_\w+/.exec(await stage.call("shell", { command, background: true }))![0];
  await stage.call("ps", { id, wait: true });
  return id;
}

/** Gives the server a screen of its own. */
export async function desktop(stage: Stage, width = 1920, height = 1080) {
  const screen = stage.use(await startScreen(`${width}x${height}`));
  Object.assign(stage.project.env, screen.env);
  await stage.configure({});
  return screen;
}

/** Puts `sized_server.js` behind the hub, under a new name. */
export async function behindHub(stage: Stage, tools = 1, lastName = (_server: string) => "") {
  const server = fresh();
  const args = [
    "run",
    "--no-config",
    "--no-lock",
    `${import.meta.dirname}/sized_server.js`,
    `${tools}`,
    lastName(server),
  ];
  await stage.configure({ mcp_servers: { [server]: { command: Deno.execPath(), args } } });
  return server;
}

/** Makes the default kernel one that has ipykernel. */
export function withKernel({ project }: Stage) {
  const argv = [PYTHON, "-m", "ipykernel_launcher", "-f", "{connection_file}"];
  project.write("specs/kernels/python3/kernel.json", JSON.stringify({ argv }));
  Object.assign(project.env, { JUPYTER_PATH: project.path("specs"), IPYTHONDIR: `${project.root}/ipython` });
}

let servers: AsyncDisposableStack | undefined;
const started = new Map<string, Promise<string>>();

/** The URL of a database server. Each takes seconds to start, so all rows share it. */
export function databaseServer(engine: "PostgreSQL" | "MariaDB") {
  const start = async () => {
    servers ??= new AsyncDisposableStack();
    return servers.use(await (engine === "MariaDB" ? startMariadb("made-up") : startPostgres())).url;
  };
  return started.get(engine) ?? started.set(engine, start()).get(engine)!;
}

export const stopDatabaseServers = () => servers?.disposeAsync();

/** A TypeScript library and the files that call it, with the language server ready. It returns the library's path. */
export async function typescript(stage: Stage, users: number, library = "") {
  const name = fresh();
  stage.project.write("tsconfig.json", '{"compilerOptions": {"lib": ["es5"], "types": []}}');
  stage.project.write(
    `${name}/lib.ts`,
    `export function compute(a: number, b: number) {\n  return a * 2 + b;\n}\n${library}`,
  );
  many(
    users,
    (at) => stage.project.write(`${name}/user${at}.ts`, `import { compute } from "./lib";\ncompute(1, ${at});\n`),
  );
  await stage.call("lsp_query", { action: "hover", path: `${name}/lib.ts`, symbol: "compute", line: 1 });
  return `${name}/lib.ts`;
}

/** Has the model make one call in each of its steps but the last. */
export function takeSteps(stage: Stage, steps: number) {
  stage.project.write("notes.txt", "A line of notes.\n".repeat(100));
  stage.model = ({ results }) =>
    results.length < steps - 1 ? { calls: [["read", { path: "notes.txt" }]] } : { text: "done" };
}

/** Starts an agent, and returns its id. */
export async function agent(stage: Stage, prompt = "1") {
  return /agent:[0-9a-f-]+/.exec(await stage.call("agent_run", { prompt, timeout: 0 }))![0];
}
