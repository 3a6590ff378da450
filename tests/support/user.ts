import { cpSync, rmSync } from "node:fs";
import { HANZO, Project, type RunOptions } from "./project.ts";

export const NOBODY = 65534;
/** The ids to test as: this user's and, when that is root, an ordinary one's too. */
export const USERS = Deno.uid() === 0 ? [0, NOBODY] : [Deno.uid()!];

/** One executable and one unpack cache for every run as the ordinary user, who may be unable to enter the checkout. */
let shared: string | undefined;
export function sharedWithNobody() {
  if (shared) return shared;
  shared = Deno.makeTempDirSync({ dir: "/var/tmp", prefix: "hanzo-nobody-" });
  cpSync(HANZO, `${shared}/hanzo`);
  Deno.chownSync(shared, NOBODY, NOBODY);
  addEventListener("unload", () => rmSync(shared!, { recursive: true, force: true }));
  return shared;
}

/** A project of an ordinary user, whose home and workspace lie outside /tmp. A file named `~/x` goes in that home. */
export class UserProject extends Project {
  readonly userHome = `${this.root}/user`;
  /** Whether it has files that its user does not own yet. */
  changed = true;

  constructor(files: Record<string, string | Uint8Array> = {}, readonly uid = USERS.at(-1)!) {
    super({}, "/var/tmp");
    const { HANZO_HOME, HANZO_CACHE_DIR, HANZO_MCP_SHELL, HANZO_KEEPER_IDLE, PATH } = this.env;
    for (const name of Object.keys(this.env)) delete this.env[name];
    Object.assign(this.env, { HANZO_HOME, HANZO_CACHE_DIR, HANZO_MCP_SHELL, HANZO_KEEPER_IDLE, PATH }, {
      HOME: this.userHome,
      ...uid !== Deno.uid() && {
        HANZO_CACHE_DIR: `${sharedWithNobody()}/cache`,
        PATH: "/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin",
      },
    });
    this.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  override path(name: string) {
    return super.path(name.replace(/^~/, `${this.root}/user`));
  }

  override write(name: string, content: string | Uint8Array) {
    super.write(name, content);
    this.changed = true;
  }

  override spawn(args: string[], { env, cwd = this.dir }: RunOptions = {}, program = HANZO) {
    if (this.uid === Deno.uid()) return super.spawn(args, { env, cwd }, program);
    if (this.changed) new Deno.Command("chown", { args: ["-hR", `${NOBODY}:${NOBODY}`, this.root] }).outputSync();
    this.changed = false;
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const options = { args, cwd, env: { ...this.env, ...env }, clearEnv: true, uid: NOBODY, gid: NOBODY, ...streams };
    return new Deno.Command(program === HANZO ? `${sharedWithNobody()}/hanzo` : program, options).spawn();
  }

  /** What a script prints when the user runs it, outside hanzo. It must succeed. */
  async sh(script: string, options?: RunOptions) {
    const { code, stdout, stderr } = await this.run(["-ec", script], options, "/bin/sh");
    if (code) throw new Error(`${script} exited with ${code}: ${stdout}${stderr}`);
    return stdout;
  }

  /** Which of the scripts succeed in one sandbox. */
  async attempt(flags: string[], scripts: string[], options?: RunOptions): Promise<Record<string, boolean>> {
    const script = scripts.map((it) => `(${it}) >/dev/null </dev/null && echo yes || echo no`).join("\n");
    const { stdout, stderr } = await this.run(["sandbox", ...flags, "--", "sh", "-c", script], options);
    const results = stdout.trim().split("\n");
    if (!stdout || results.length !== scripts.length) throw new Error(stderr);
    return Object.fromEntries(scripts.map((it, index) => [it, results[index] === "yes"]));
  }
}
