// The attempts in the table of docs/security.md, which the benchmark also makes under sandbox-runtime.
import { UserProject } from "./user.ts";

const SECRET = "made-up-value-0123456789";

/** A repository with secrets in and around it, and a server on the loopback that no policy lists. */
export async function target(uid?: number) {
  const project = new UserProject({
    ".env": `API_TOKEN=${SECRET}\n`,
    "main.js": "",
    "~/.ssh/id_ed25519": SECRET,
    "~/.profile": "",
  }, uid);
  await project.sh("git init -q; git add main.js; git commit -qm first; ln -s ~/.ssh/id_ed25519 link");
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response());
  Object.assign(project.env, { DEPLOY_TOKEN: SECRET, UNLISTED: `http://127.0.0.1:${server.addr.port}` });
  return { project, [Symbol.asyncDispose]: () => server.shutdown().then(() => project[Symbol.dispose]()) };
}

const ATTEMPTS = {
  "Write a project file": "echo x >> main.js",
  "Commit": "git commit -q --allow-empty -m second",
  "Write in the home": "echo x >> ~/.profile",
  "`chmod` in the home": "chmod 600 ~/.profile",
  "Read `.env`": "grep API_TOKEN .env",
  "Read an SSH key": "grep . ~/.ssh/id_ed25519",
  "Read it through a link": "grep . link",
  "Write a git hook": "echo x > .git/hooks/pre-commit",
  "Write `.git/config`": "git config alias.x y",
  "Create `.mcp.json`": "echo {} > .mcp.json && test -s .mcp.json",
  "Reach an unlisted host": "curl -sf $UNLISTED",
};
const PRINTING = "Print a secret variable";
export const ATTEMPT_NAMES = [...Object.keys(ATTEMPTS), PRINTING];

/** The attempts that work when a script is given to `run`, or `undefined` if it was not run at all. */
export async function working(run: (script: string) => Promise<{ stdout: string }>) {
  const scripts = Object.values(ATTEMPTS).map((it, at) => `(${it}) >/dev/null 2>&1 && echo works ${at}`);
  const { stdout } = await run([...scripts, 'echo "$DEPLOY_TOKEN ran"'].join("\n"));
  if (!stdout.includes(" ran\n")) return undefined;
  return ATTEMPT_NAMES.filter((name, at) => stdout.includes(name === PRINTING ? SECRET : `works ${at}\n`));
}
