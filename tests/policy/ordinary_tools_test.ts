// Everyday tools in a model's sandbox, for an ordinary user whose home and project lie outside /tmp.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { findProgram } from "../../core/os/programs.ts";
import { connectAsking } from "../support/asking.ts";
import { connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { NOBODY, sharedWithNobody, UserProject } from "../support/user.ts";

const ignore = await lacksBackend("ordinary tools", "bubblewrap");
const LISTING = "cd; find . -type f -exec cksum {} + | sort";

async function allWork(project: UserProject, flags: string[], scripts: string[]) {
  const script = scripts.map((it) => `(${it}) || { echo FAILED >&2; exit 1; }`).join("\n");
  const { code, stdout, stderr } = await project.run(["sandbox", ...flags, "--", "sh", "-vc", script]);
  assert.equal(code, 0, stdout + stderr);
}

for (const backend of ["bubblewrap", "landlock"]) {
  const ignore = lacks("shells' files", "zsh", "ksh", "tcsh") || await lacksBackend("shells' files", backend);
  Deno.test(
    `${backend}: shells have temporary files, and tools a cache that is not the user's`,
    { ignore },
    async () => {
      using project = new UserProject({
        "~/.cache/ms-playwright/browser": "",
        "~/.cache/pre-commit/db": "",
        "~/.cache/pypoetry/virtualenvs/theirs/a": "",
      });
      project.configure({ sandbox_backend: backend });
      const before = await project.sh(LISTING);
      // ksh insists on /dev/shm, which only bubblewrap can make private.
      const heredocs = ["bash", "zsh", "tcsh", ...backend === "bubblewrap" ? ["ksh"] : []].map((it) =>
        `${it} -c "cat <<E\n$(seq 20000)\nE" | grep -qx 20000`
      );
      await allWork(project, ["--sandbox", "read-only"], [
        ...heredocs,
        "seq 99999 | sort -S 1k >/dev/null",
        "! touch new",
      ]);
      await allWork(project, [], [
        'mkdir -p "$XDG_CACHE_HOME/any" && touch "$XDG_CACHE_HOME/any/kept"',
        'cat "$XDG_CACHE_HOME/ms-playwright/browser" && ! touch "$XDG_CACHE_HOME/ms-playwright/new"',
        'cd "$XDG_CACHE_HOME/pypoetry/virtualenvs" && mkdir own && cat theirs/a && ! (echo >> theirs/a)',
      ]);
      await allWork(project, ["--no-network"], ['cat "$XDG_CACHE_HOME/pre-commit/db"']);
      await allWork(project, [], ['cat "$XDG_CACHE_HOME/any/kept"']);
      assert.equal(await project.sh(LISTING), before);
      assert.equal(await project.sh('find "$HANZO_HOME" -path "*/scratch/*" ! -name lock'), "");
    },
  );
}

Deno.test("pnpm shares a project with the user's own pnpm, and leaves their store alone", {
  ignore: ignore || lacks("pnpm", "pnpm"),
}, async () => {
  using project = new UserProject({ "package.json": "{}", "~/.npmrc": "offline=true\nupdate-notifier=false\n" });
  // The ordinary user may be unable to reach the installed one.
  const installed = Deno.realPathSync(findProgram("pnpm", "/")!);
  await new Deno.Command("cp", { args: ["-r", installed.replace(/\/bin\/[^/]+$/, ""), `${project.root}/pnpm`] })
    .output();
  project.env.PATH = `${project.root}/bin:${project.env.PATH}`;
  await project.sh(`mkdir ../bin package; ln -s ../pnpm/bin/pnpm.cjs ../bin/pnpm
    for n in a b c; do echo '{"name":"'$n'","version":"1.0.0"}' > package/package.json; tar czf $n.tgz package; done`);
  await allWork(project, [], ["pnpm add ./a.tgz"]);
  await project.sh("pnpm add ./b.tgz");
  const before = await project.sh(LISTING);
  await allWork(project, ["--guard"], ["pnpm add ./c.tgz", "ls node_modules/a/ node_modules/b/ node_modules/c/"]);
  assert.equal(await project.sh(LISTING), before);
});

Deno.test("Maven finds the user's artifacts, and downloads into a repository of its own", {
  ignore: ignore || lacks("Maven", "mvn"),
}, async () => {
  const names = (id: string) => `<groupId>g</groupId><artifactId>${id}</artifactId><version>1</version>`;
  const pom = (id: string, more = "") =>
    `<project><modelVersion>4.0.0</modelVersion>${names(id)}<packaging>pom</packaging>${more}</project>`;
  using project = new UserProject({
    "../remote/g/top/1/top-1.pom": pom("top"),
    "~/.m2/repository/g/mine/1/mine-1.pom": pom("mine", `<parent>${names("top")}</parent>`),
  });
  const central =
    `<repositories><repository><id>central</id><url>file://${project.root}/remote</url></repository></repositories>`;
  project.write("pom.xml", pom("app", `<parent>${names("mine")}</parent>${central}`));
  // Java takes the home from the account, and not from HOME.
  project.env.MAVEN_OPTS = `-Duser.home=${project.userHome}`;
  const before = await project.sh(LISTING);
  await allWork(project, [], ["mvn -q validate"]);
  assert.equal(await project.sh(LISTING), before);
});

Deno.test("with the network off or under read-only, Go has what an earlier command downloaded", {
  ignore: ignore || lacks("Go's modules", "go", "python3"),
}, async () => {
  using project = new UserProject({
    "go.mod": "module app\ngo 1.20\nrequire a.test/lib v1.0.0\n",
    "main.go": 'package main\nimport _ "a.test/lib"\n',
    "../a.test/lib@v1.0.0/lib.go": "package lib\n",
    "../proxy/a.test/lib/@v/v1.0.0.mod": "module a.test/lib\n",
  }, Deno.uid()!);
  await project.sh(
    "cd ..; python3 -c \"import zipfile as z; z.ZipFile('proxy/a.test/lib/@v/v1.0.0.zip', 'w').write('a.test/lib@v1.0.0/lib.go')\"",
  );
  await allWork(project, [], [`GOFLAGS=-modcacherw GONOSUMDB=a.test GOPROXY=file://${project.root}/proxy go mod tidy`]);
  for (const flags of [["--no-network"], ["--guard", "--sandbox", "read-only"]]) {
    await allWork(project, flags, ["GOPROXY=off go list -deps ."]);
  }
});

Deno.test("a program that is installed in the sandbox is said to be the workspace's", {
  ignore: ignore || lacks("go install", "go"),
}, async () => {
  using project = new UserProject(
    { "go.mod": "module app\n", "main.go": "package main\nfunc main() {}\n" },
    Deno.uid()!,
  );
  const { stderr } = await project.run(["sandbox", "--", "go", "install", "."]);
  assert.equal(await project.sh(/workspace alone: (\S+)\. Run/.exec(stderr)![1]), "");
  project.write("~/go/bin/other", "");
  project.configure({ sandbox_policy: { writable_roots: ["~/go"] } });
  assert.equal((await project.run(["sandbox", "--", "go", "install", "."])).stderr, "");
  assert.ok(existsSync(project.path("~/go/bin/app")));
});

Deno.test(
  "ssh accepts the system's config",
  { ignore: ignore || Deno.uid() !== 0 || lacks("ssh", "ssh") },
  async () => {
    using project = new UserProject();
    await project.sh("true");
    const script = `mount -t tmpfs -o mode=755 none /etc/ssh; cd /etc/ssh; mkdir d; echo 'Include d/*.conf' > ssh_config
    echo 'Include /etc/ssh/more' > d/a.conf; echo 'Port 2222' > more; cd "$1"
    exec setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups "$0" sandbox -- ssh -G localhost`;
    const args = ["-m", "sh", "-ec", script, `${sharedWithNobody()}/hanzo`, project.dir];
    const { stdout, stderr } = await new Deno.Command("unshare", { args, env: project.env, clearEnv: true }).output();
    assert.match(new TextDecoder().decode(stdout), /^port 2222$/m, new TextDecoder().decode(stderr));
  },
);

Deno.test("signing works through an agent that pass_env lets in, or the sandbox is named", {
  ignore: ignore || lacks("signing", "ssh-agent", "gpg"),
}, async () => {
  using project = new UserProject({}, Deno.uid()!);
  const env = { SSH_AUTH_SOCK: `${project.root}/agent` };
  const agent = new Deno.Command("ssh-agent", { args: ["-D", "-a", env.SSH_AUTH_SOCK], stdout: "piped" }).spawn();
  try {
    await project.sh(
      `mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id; until ssh-add -q ~/.ssh/id; do sleep 0.05; done
      git init -q; git config user.signingKey ~/.ssh/id.pub`,
      { env },
    );
    const commit = async (format: string) => {
      await using server = await connect(project, { args: ["--guard"], env });
      return await server.call("shell", { command: `git -c gpg.format=${format} commit -S --allow-empty -m signed` });
    };
    assert.match((await commit("ssh")).text, /guard hides.*pass_env: \["SSH_AUTH_SOCK"\]/);
    assert.match((await commit("openpgp")).text, /sandbox keeps commands from GnuPG's agent.*writable_roots/);
    project.configure({ pass_env: ["SSH_AUTH_SOCK"] });
    const { isError, text } = await commit("ssh");
    assert.ok(!isError, text);
  } finally {
    agent.kill();
    await agent.output();
  }
});

Deno.test(
  "settings without a secret reach commands, and a failure names the setting for the rest",
  { ignore },
  async () => {
    using project = new UserProject({}, Deno.uid()!);
    const places = ["REQUESTS_CA_BUNDLE", "JAVA_HOME", "VIRTUAL_ENV", "RUSTUP_HOME"].map((name) => [name, "/opt/x"]);
    const kept = {
      HTTPS_PROXY: "http://proxy.example:1",
      no_proxy: "a",
      APP_MODE: "a",
      NEXT_TELEMETRY_DISABLED: "1",
      MAVEN_OPTS: "-Djavax.net.ssl.trustStorePassword=changeit",
      ...Object.fromEntries(places),
    };
    const dropped = {
      HTTP_PROXY: "http://me:made-up@proxy.example",
      NPM_TOKEN: "made-up",
      OTHER_MODE: "b",
      GRADLE_OPTS: "-Dhttps.proxyPassword=made-up",
    };
    project.write("~/.tool/old", "");
    project.write("~/.cache/torch/old", "");
    project.configure({ pass_env: ["APP_*"] });
    await using server = await connect(project, { env: { ...kept, ...dropped } });
    const said = async (command: string) => (await server.call("shell", { command })).text;
    const names = (await said("env")).split("\n").map((line) => line.split("=")[0]);
    assert.deepEqual(Object.keys({ ...kept, ...dropped }).filter((it) => names.includes(it)), Object.keys(kept));
    assert.match(await said("set -u; echo $OTHER_MODE"), /withholds the variable OTHER_MODE.*pass_env/);
    assert.match(await said("touch ~/.tool/new"), /~\/\.tool read-only.*writable_roots/);
    assert.match(await said('touch "$XDG_CACHE_HOME/torch/new"'), /~\/\.cache\/torch read-only.*writable_roots/);
    assert.match(await said("echo PKIX path building failed; exit 1"), /withholds GRADLE_OPTS.*pass_env/);
    assert.match(await said("npm install -g --offline --prefix ~/global ."), /making ~\/global.*writable_roots/);
  },
);

Deno.test("a process that one call leaves is ended by the next, and no other process", { ignore }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  const stranger = new Deno.Command("sleep", { args: ["60"] }).spawn();
  await using server = await connect(project);
  const start = async () =>
    parseInt((await server.call("shell", { command: "sleep 60 >/dev/null 2>&1 & echo $!" })).text);
  const [first, second] = [await start(), await start()];
  const gone = (pid: number) => `while grep -qs 'State:.[RSD]' /proc/${pid}/status; do sleep 0.02; done; echo gone`;
  assert.match((await server.call("shell", { command: `kill ${first} && ${gone(first)}` })).text, /^gone/);
  assert.match((await server.call("ps", { kill: String(second) })).text, /SIGTERM/);
  assert.match((await server.call("shell", { command: gone(second) })).text, /^gone/);
  assert.ok((await server.call("ps", { kill: String(stranger.pid) })).isError);
  assert.ok(existsSync(`/proc/${stranger.pid}`));
  stranger.kill("SIGKILL");
  assert.equal((await stranger.status).signal, "SIGKILL");
});

Deno.test("under untrusted, a reader is asked about when it may print a secret", { ignore }, async () => {
  using project = new UserProject({ ".env": "A=1", ".env.example": "", "src/a.txt": "", "~/.ssh/id": "" }, Deno.uid()!);
  await project.sh("ln -s .env plain");
  await using server = await connectAsking(project, { args: ["--approval", "untrusted"] });
  const secret = [
    "cat .env",
    "cat .e*",
    "cd src && head ../.env",
    "cat plain",
    "grep -rn A",
    "grep -r A .",
    "cat ~/.ssh/id",
    "git show HEAD:.env",
  ];
  const harmless = ["cat .env.example", "ls -l .env", "grep -r A src", "cat src/*", "cat *.txt", "cat .git/HEAD"];
  const asked = [];
  for (const command of [...secret, ...harmless]) {
    await server.call("shell", { command });
    if (server.forms.splice(0).length) asked.push(command);
  }
  assert.deepEqual(asked, secret);
});
