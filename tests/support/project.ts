import { mkdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { block } from "../../core/base/sleep.ts";

export const ROOT = resolve(import.meta.dirname!, "../..");
/** The executable under test. HANZO_BIN names another, such as a release. */
export const HANZO = Deno.env.get("HANZO_BIN") ?? join(ROOT, "dist/hanzo");

export interface RunOptions {
  stdin?: string | Uint8Array;
  env?: Record<string, string>;
  cwd?: string;
}

/** A temporary workspace with its own HANZO_HOME. Use it as `using project = new Project({...})`. */
export class Project {
  /** Holds the workspace and the home, and is itself outside the workspace. */
  readonly root: string;
  readonly dir: string;
  readonly home: string;
  readonly env: Record<string, string>;

  constructor(files: Record<string, string | Uint8Array> = {}, parent?: string) {
    this.root = Deno.realPathSync(Deno.makeTempDirSync({ dir: parent, prefix: "hanzo-test-" }));
    this.dir = join(this.root, "work");
    this.home = join(this.root, "home");
    this.env = {
      ...Object.fromEntries(
        Object.entries(Deno.env.toObject()).filter(([name]) =>
          !/^(HANZO_|GITHUB_|OLLAMA_)|_(API_KEY|BASE_URL)$/.test(name)
        ),
      ),
      HANZO_HOME: this.home,
      HANZO_CACHE_DIR: join(ROOT, ".build/cache"),
      HANZO_MCP_SHELL: "bash",
      // `doctor` would start what is installed in the clients of whoever runs the tests.
      CLAUDE_CONFIG_DIR: join(this.root, "claude"),
      CODEX_HOME: join(this.root, "codex"),
      // A keeper process that a test starts must not linger.
      HANZO_KEEPER_IDLE: "20",
    };
    mkdirSync(this.dir);
    mkdirSync(this.home);
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name: string) {
    return resolve(this.dir, name);
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    Deno.writeFileSync(this.path(name), typeof content === "string" ? new TextEncoder().encode(content) : content);
  }

  read(name: string) {
    return Deno.readTextFileSync(this.path(name));
  }

  /** Writes the user's config file. */
  configure(config: object) {
    this.write(join(this.home, "config.json"), JSON.stringify(config));
  }

  spawn(args: string[], { env, cwd = this.dir }: RunOptions = {}, program = HANZO) {
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    return new Deno.Command(program, { args, cwd, env: { ...this.env, ...env }, clearEnv: true, ...streams }).spawn();
  }

  /** Runs the built executable to its end. */
  async run(args: string[], options: RunOptions = {}, program = HANZO) {
    const child = this.spawn(args, options, program);
    const fed = new Blob([(options.stdin ?? "") as string]).stream().pipeTo(child.stdin);
    // The command may exit without reading its input.
    const [{ code, stdout, stderr }] = await Promise.all([child.output(), Promise.allSettled([fed])]);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr), bytes: stdout };
  }

  /** Runs a command with --json, and returns `{ code, ok, data, error }`. */
  async json(args: string[], options?: RunOptions) {
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const { code, stdout, stderr } = await this.run(args.toSpliced(end, 0, "--json"), options);
    if (!stdout) throw new Error(`hanzo ${args.join(" ")} exited with ${code} and printed no JSON: ${stderr}`);
    return { code, ...JSON.parse(stdout) };
  }

  /** `hanzo call`, with the input on stdin. */
  call(tool: string, input: object, flags: string[] = [], options?: RunOptions) {
    return this.json(["call", tool, "-", ...flags], { ...options, stdin: JSON.stringify(input) });
  }

  [Symbol.dispose]() {
    // A job's supervisor may still be writing its last record, and Deno's own maxRetries does not cover that.
    for (let attempt = 1;; attempt++) {
      try {
        return rmSync(this.root, { recursive: true, force: true });
      } catch (error) {
        if (attempt === 20 || !/ENOTEMPTY/.test(String(error))) throw error;
        block(100);
      }
    }
  }
}
