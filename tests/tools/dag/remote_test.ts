import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { existsSync, globSync, rmSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { connect } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";
import { freePort } from "../shell/processes.ts";
import { COPY, ran, sh, treeOf, withTasks } from "./tasks.ts";

const SERVER = "turborepo-remote-cache";

function variables(url: string, more: Record<string, string> = {}) {
  const all = { URL: url, TOKEN: "made-up-token", TEAM: "team_a", ...more };
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [`HANZO_REMOTE_CACHE_${name}`, value]));
}

/** What a machine with an empty cache does with these sources. */
async function elsewhere(env: Record<string, string>, source: string) {
  using project = withTasks({ build: COPY }, { "src/a": source });
  const { code, data } = await project.json(["run", "build"], { env });
  assert.deepEqual([code, project.read("dist/a"), data.nodes[0].stdout], [0, source, "copying\n"]);
  assert.ok(!existsSync(project.path("planted")));
  return [data.nodes[0].status, ...data.warnings ?? []].join(" ");
}

Deno.test(
  "machines share signed results through a real server",
  { ignore: lacks("the remote cache", SERVER) },
  async (test) => {
    using store = new Project();
    const port = freePort();
    const settings = { HOST: "127.0.0.1", PORT: String(port), TURBO_TOKEN: "made-up-token", LOG_LEVEL: "silent" };
    const storage = {
      STORAGE_PATH: store.dir,
      STORAGE_PATH_USE_TMP_FOLDER: "false",
      TURBO_REMOTE_CACHE_SIGNATURE_KEY: "any",
    };
    const server = store.spawn([], { env: { ...settings, ...storage } }, SERVER);
    const ended = server.output();
    await using _stop = {
      [Symbol.asyncDispose]: async () => void await Promise.all([server.kill(), server.stdin.close(), ended]),
    };
    const url = `http://127.0.0.1:${port}`;
    await until("the server", () => fetch(`${url}/v8/artifacts/status`).then((it) => it.text(), () => ""));
    const env = variables(url, { SIGNING_KEY: "made-up-key" });
    const artifacts = () => globSync(`${store.dir}/team_a/*`).filter((path) => /\/[\da-f]{64}$/.test(path));

    await test.step("a result comes back whole, with turbo's signature", async () => {
      using first = withTasks({ build: COPY }, { "src/a": "1", "src/deep/é": "x".repeat(700_000) });
      await sh(first, "chmod +x src/a; ln -s a src/link");
      assert.equal(await ran(first, ["build"], { env }), "build:success");
      const built = treeOf(first.path("dist"));
      for (const path of [first.path("dist"), `${first.home}/cache`]) rmSync(path, { recursive: true });
      assert.equal(await ran(first, ["build"], { env }), "build:restored");
      assert.deepEqual(treeOf(first.path("dist")), built);
      const key = artifacts()[0].slice(-64);
      const response = await fetch(`${url}/v8/artifacts/${key}?teamId=team_a`, {
        headers: { authorization: "Bearer made-up-token" },
      });
      const hmac = createHmac("sha256", "made-up-key");
      for (const field of ["artifact-signature:v2", key, "team_a", await response.bytes()]) {
        hmac.update(new Uint8Array(BigUint64Array.of(BigInt(field.length)).buffer)).update(field);
      }
      assert.equal(response.headers.get("x-artifact-tag"), hmac.digest("base64"));
    });

    await test.step("a wrong signature, a wrong token and a hostile archive are misses", async () => {
      const before = artifacts();
      await elsewhere(env, "2");
      const readOnly = { ...env, HANZO_REMOTE_CACHE_READ_ONLY: "1" };
      assert.match(
        await elsewhere({ ...readOnly, HANZO_REMOTE_CACHE_SIGNING_KEY: "another" }, "2"),
        /^success .*signature is wrong/,
      );
      assert.match(
        await elsewhere({ ...env, HANZO_REMOTE_CACHE_TOKEN: "wrong" }, "2"),
        /^success .*401\. Check the token\.$/,
      );
      const path = artifacts().find((it) => !before.includes(it))!;
      const hostile = gzipSync(await packTar([{ header: { name: "planted", size: 1 }, body: "x" }]));
      for (const bytes of [Deno.readFileSync(path).slice(0, -20), hostile]) {
        Deno.writeFileSync(path, bytes);
        assert.match(
          await elsewhere({ ...readOnly, HANZO_REMOTE_CACHE_SIGNING_KEY: "" }, "2"),
          /^success The remote result .* not used/,
        );
      }
    });

    await test.step("a model only reads, and the config can name the server", async () => {
      await elsewhere(env, "3");
      using project = withTasks({ build: COPY }, { "src/a": "3" });
      project.configure({ remote_cache: { url, team: "team_a", token_env: "T", signing_key_env: "K" } });
      await using model = await connect(project, { env: { T: "made-up-token", K: "made-up-key" } });
      const count = artifacts().length;
      assert.match((await model.call("run", { tasks: ["build"] })).text, /1 restored/);
      project.write("src/a", "4");
      assert.match((await model.call("run", { tasks: ["build"] })).text, /1 success/);
      assert.equal(artifacts().length, count);
    });
  },
);

Deno.test("a server that is silent or gone costs one warning", async () => {
  using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  await Promise.all([silent.addr.port, freePort()].map(async (port) => {
    const task = { run: "true", inputs: ["hanzo.yaml"] };
    using project = withTasks({ a: task, b: task, c: { ...task, after: ["a", "b"] } });
    const { code, data } = await project.json(["run", "c"], { env: variables(`http://127.0.0.1:${port}`) });
    assert.deepEqual([code, data.warnings.length], [0, 1]);
  }));
});
