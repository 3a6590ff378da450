// The same real attempts on both Linux back ends, as this user and, when that is root, as an ordinary one too.
import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { lacks } from "../support/needs.ts";
import { HANZO, Project } from "../support/project.ts";
import { lacksBackend, NO_TEMPORARY } from "../support/sandbox.ts";
import { NOBODY, sharedWithNobody, USERS } from "../support/user.ts";

const perl = (code: string) => `perl -MIO::Socket::INET -MIO::Socket::UNIX -e '${code} or exit 1'`;

class Trial extends Project {
  readonly outside = `${this.root}/outside`;

  constructor(readonly backend: string, readonly uid: number) {
    super({ "../outside/kept": "kept", "../extra/.keep": "", ".git/HEAD": "head", ".hanzo/config.json": "{}" });
  }

  async hanzo(args: string[], policy: object, env: object = {}) {
    this.configure({ sandbox_backend: this.backend, sandbox_policy: { ...NO_TEMPORARY, ...policy } });
    const other = this.uid !== Deno.uid();
    if (other) await new Deno.Command("chown", { args: ["-R", `${NOBODY}:${NOBODY}`, this.root] }).output();
    const own = other && { HOME: this.root, HANZO_CACHE_DIR: `${sharedWithNobody()}/cache`, PATH: "/usr/bin:/bin" };
    const { code, stdout, stderr } = await new Deno.Command(other ? `${sharedWithNobody()}/hanzo` : HANZO, {
      args,
      cwd: this.dir,
      env: { ...this.env, ...own, ...env },
      clearEnv: true,
      ...other ? { uid: NOBODY, gid: NOBODY } : {},
    }).output();
    return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
  }

  /** Makes each attempt in the sandbox, and checks that those marked true, and only those, succeed. */
  async expect(policy: object, attempts: Record<string, boolean>, env?: object) {
    const script = Object.keys(attempts).map((it) => `(${it}) >/dev/null && echo yes || echo no`).join("\n");
    const { stdout, stderr } = await this.hanzo(["sandbox", "--", "sh", "-c", script], policy, env);
    const results = stdout.trim().split("\n");
    assert.equal(results.length, Object.keys(attempts).length, stderr);
    const found = Object.fromEntries(Object.keys(attempts).map((it, index) => [it, results[index] === "yes"]));
    assert.deepEqual(found, attempts);
  }
}

for (const backend of ["bubblewrap", "landlock"]) {
  const ignore = lacks(`${backend} attempts`, "perl") || await lacksBackend(`${backend} attempts`, backend);
  const mounts = backend === "bubblewrap";
  for (const uid of USERS) {
    const test = (name: string, run: (trial: Trial) => Promise<void>) =>
      Deno.test(`${backend}, uid ${uid}: ${name}`, { ignore }, async () => {
        using trial = new Trial(backend, uid);
        await run(trial);
      });

    test("workspace-write keeps writes inside the roots", async (trial) => {
      await trial.expect({ writable_roots: ["../extra"] }, {
        [`test $(id -u) = ${uid}`]: true,
        "echo a > new && mkdir sub && ln new sub/hard && mv new sub/moved": true,
        "echo a > ../extra/file": true,
        "echo a > .git/index": true,
        "cat ../outside/kept": true,
        'echo a > "$npm_config_cache.probe"': true,
        "echo a > ../outside/new": false,
        "echo a >> ../outside/kept": false,
        "sh -c 'sh -c \"echo a > ../outside/deep\"'": false,
        "ln -s ../outside link && echo a > link/new": false,
        "ln ../outside/kept hard": false,
        "mv ../outside/kept taken": false,
        "rm ../outside/kept": false,
        "mkdir ../outside/folder": false,
        [perl('truncate("../outside/kept", 0)')]: false,
        "mknod device c 1 3": false,
        "echo name > /proc/self/comm": mounts && uid !== 0,
        "echo a | cat /proc/self/fd/0 /proc/self/status": true,
        "echo {} > ../home/config.json": false,
        "chmod 600 ../outside/kept": !mounts,
        "echo {} > .hanzo/config.json": !mounts,
      });
      assert.deepEqual([...Deno.readDirSync(trial.outside)].map(({ name }) => name), ["kept"]);
      assert.equal(trial.read("../outside/kept"), "kept");
      assert.equal(trial.read("sub/moved"), "a\n");
    });

    test("/tmp and $TMPDIR follow their own fields", async (trial) => {
      const inTmp = 'rm "$(mktemp -p /tmp)"';
      const env = { TMPDIR: trial.outside };
      await trial.expect({ exclude_tmpdir_env_var: false }, { [inTmp]: false, "mktemp": true }, env);
      await trial.expect({ exclude_slash_tmp: false }, { [inTmp]: true });
      await trial.expect({}, { [inTmp]: false, "mktemp": false }, env);
    });

    test("the network follows network_access, and read-only blocks it with every write", async (trial) => {
      using tcp = Deno.listen({ hostname: "127.0.0.1", port: 0 });
      using _unix = Deno.listen({ transport: "unix", path: trial.path("own.sock") });
      const connect = perl(`IO::Socket::INET->new("127.0.0.1:${tcp.addr.port}")`);
      const local = perl('IO::Socket::UNIX->new("own.sock")');
      const pair = perl("socketpair(A, B, 1, 1, 0)");
      await trial.expect({}, { [connect]: true, [local]: true });
      await trial.expect({ network_access: false }, {
        [connect]: false,
        [local]: false,
        [pair]: true,
        [perl('IO::Socket::INET->new(LocalAddr => "127.0.0.1", Proto => "udp")')]: mounts,
        "echo a > new": true,
      });
      await trial.expect({ mode: "read-only" }, {
        [connect]: false,
        "echo a > other": false,
        "rm new": false,
        "cat new": true,
      });
    });

    test("allow_git_writes: false is enforced or refused, never ignored", async (trial) => {
      if (mounts) {
        const attempts = { "echo a > .git/HEAD": false, "mv .git aside": false, "echo a > .gitignore": true };
        return await trial.expect({ allow_git_writes: false }, attempts);
      }
      const { code, stderr } = await trial.hanzo(["sandbox", "--", "touch", "ran"], { allow_git_writes: false });
      assert.equal(code, 126);
      assert.match(stderr, /landlock cannot enforce sandbox_policy.allow_git_writes/);
      assert.ok(!existsSync(trial.path("ran")));
    });

    test("the keeper's sockets outside every root cannot be reached, or doctor says that they can", async (trial) => {
      mkdirSync(`${trial.home}/keeper`);
      using _keeper = Deno.listen({ transport: "unix", path: `${trial.home}/keeper/s` });
      const { sandbox } = JSON.parse((await trial.hanzo(["doctor", "--json"], {})).stdout).data;
      await trial.expect({}, {
        [perl('IO::Socket::UNIX->new("../home/keeper/s")')]: sandbox.limits.some((it) => /keeper/.test(it)),
        "rm ../home/keeper/s": false,
      });
    });

    test("hanzo's home below a writable root is protected, or doctor says that it is not", async (trial) => {
      const policy = { writable_roots: [trial.root] };
      const env = { HANZO_HOME: `${trial.root}/deep/home` };
      mkdirSync(`${env.HANZO_HOME}/keeper`, { recursive: true });
      Deno.symlinkSync(`${trial.home}/config.json`, `${env.HANZO_HOME}/config.json`);
      using _keeper = Deno.listen({ transport: "unix", path: `${env.HANZO_HOME}/keeper/s` });
      const { sandbox } = JSON.parse((await trial.hanzo(["doctor", "--json"], policy, env)).stdout).data;
      assert.equal(sandbox.backend, backend);
      assert.equal(sandbox.warnings.some((it) => it.includes(env.HANZO_HOME)), !mounts);
      await trial.expect(policy, {
        [perl('IO::Socket::UNIX->new("../deep/home/keeper/s")')]: sandbox.limits.some((it) => /keeper/.test(it)),
        "echo a > ../deep/beside": true,
        "mkdir ../deep/home/plugins": !mounts,
        "echo >> ../home/config.json": !mounts,
        "mv ../deep ../aside": !mounts,
      }, env);
    });
  }
}
