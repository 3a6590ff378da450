// Every server here is one that the test starts, on the loopback or in a namespace of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect as dial } from "node:net";
import { freePorts } from "../../core/os/local_socket.ts";
import { connectAsking } from "../support/asking.ts";
import { makeCertificates } from "../support/certificates.ts";
import { connect } from "../support/mcp.ts";
import { lacks } from "../support/needs.ts";
import { HANZO } from "../support/project.ts";
import { lacksBackend } from "../support/sandbox.ts";
import { UserProject, USERS } from "../support/user.ts";

const ignore = lacks("network_hosts", "curl", "npm", "python3", "openssl") ||
  await lacksBackend("network_hosts", "bubblewrap");

/** Serves a folder, echoes what is posted, and redirects `/?to=URL`. */
function site(folder = "/nowhere", tls?: { cert: string; key: string }) {
  const seen: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, (request) => {
    const { pathname, searchParams } = new URL(request.url);
    seen.push(pathname);
    if (searchParams.has("to")) return Response.redirect(searchParams.get("to")!);
    if (request.body) return new Response(request.body);
    if (pathname === "/") return new Response("hello");
    return existsSync(folder + pathname)
      ? new Response(readFileSync(folder + pathname))
      : new Response("", { status: 404 });
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return { seen, host, url: `http${tls ? "s" : ""}://${host}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

function secureSite(project: UserProject) {
  // Through a proxy, npm checks the certificate of an address against this name.
  makeCertificates(project.dir, "IP:127.0.0.1,DNS:localhost");
  Object.assign(
    project.env,
    Object.fromEntries(
      ["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "DENO_CERT"].map((
        it,
      ) => [it, project.path("ca.crt")]),
    ),
  );
  return site(project.path("public"), { cert: project.read("server.crt"), key: project.read("server.key") });
}

/** A company's proxy, which wants a login and tunnels only to the given host. */
async function companyProxy(only: string) {
  const seen: string[] = [];
  const isKnown = ({ headers }) => headers["proxy-authorization"] === `Basic ${btoa("me:made up")}`;
  const server = createServer((asked, reply) =>
    reply.writeHead(isKnown(asked) ? 200 : 407).end(`proxied ${asked.url}`)
  );
  server.on("connect", (asked, client) => {
    seen.push(asked.url);
    if (!isKnown(asked) || asked.url !== only) return client.end("HTTP/1.1 407 No\r\n\r\n");
    const far = dial(Number(only.split(":")[1]), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => far.destroy()).pipe(far.on("error", () => client.destroy())).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    seen,
    url: `http://me:made%20up@127.0.0.1:${server.address().port}`,
    [Symbol.dispose]: () => server.close(),
  };
}

for (const uid of USERS) {
  Deno.test(`uid ${uid}: commands reach the listed hosts and no others`, { ignore }, async () => {
    using project = new UserProject({ big: crypto.getRandomValues(new Uint8Array(65_536)) }, uid);
    await using listed = site();
    await using secure = secureSite(project);
    await using other = site();
    const flags = ["--guard", "--network-host", listed.host, "--network-host", secure.host];
    const attempts = {
      [`curl -f ${listed.url}`]: true,
      [`curl -f ${secure.url}`]: true,
      "for i in 1 2 3 4 5 6 7; do cat big big > more; mv more big; done": true,
      [`curl -f --data-binary @big ${listed.url} | cmp - big`]: true,
      [`curl -f --http1.1 --data-binary @big ${secure.url} | cmp - big`]: true,
      [`curl -f ${other.url}`]: false,
      [`curl -fp ${other.url}`]: false,
      [`curl -f --noproxy '*' ${other.url}`]: false,
      [`curl -f ${other.url.replace("127.0.0.1", "localhost")}`]: false,
      [`curl -fL '${listed.url}/?to=${other.url}'`]: false,
      [`curl -f -H 'Host: ${listed.host}' ${other.url}`]: false,
    };
    assert.deepEqual(await project.attempt(flags, Object.keys(attempts)), attempts);
    const { stderr } = await project.run(["shell", ...flags, `curl -sf ${other.url}`]);
    assert.match(stderr, new RegExp(`${other.host} cannot be reached.*network_hosts`));
    assert.deepEqual(await project.attempt([...flags, "--no-network"], [`curl ${listed.url}`]), {
      [`curl ${listed.url}`]: false,
    });
    assert.deepEqual(other.seen, []);
  });
}

Deno.test("npm, pip, git and curl work through it, behind a company's proxy", { ignore }, async () => {
  using project = new UserProject({
    "package.json": "{}",
    "source/package/package.json": '{"name":"left","version":"1.0.0"}',
    "source/tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
    "source/tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "source/tiny-1.dist-info/RECORD": "",
  });
  await using secure = secureSite(project);
  await using plain = site();
  using proxy = await companyProxy(secure.host);
  const version = { name: "left", version: "1.0.0", dist: { tarball: `${secure.url}/left.tgz` } };
  project.write(
    "public/left",
    JSON.stringify({ name: "left", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
  );
  await project.sh(
    `cd source; tar czf ../public/left.tgz package; python3 -m zipfile -c ../public/tiny-1-py3-none-any.whl tiny*
    git init -q; git add -A; git commit -qm first; git clone -q --bare . ../public/r.git; git -C ../public/r.git update-server-info`,
  );
  project.configure({ sandbox_policy: { network_hosts: [secure.host, plain.host] } });
  const env = { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url };
  const commands = [
    `npm install --registry ${secure.url} --cafile ca.crt --fetch-retries 0 --no-audit --no-update-notifier left && test -d node_modules/left`,
    `python3 -m pip install --no-index --disable-pip-version-check --target lib ${secure.url}/tiny-1-py3-none-any.whl`,
    `git clone ${secure.url}/r.git`,
    `curl -f ${plain.url}/a/../b --path-as-is | grep -x 'proxied ${plain.url}/a/../b'`,
    "! env | grep made",
  ];
  assert.deepEqual(await project.attempt([], commands, { env }), Object.fromEntries(commands.map((it) => [it, true])));
  assert.ok(proxy.seen.length >= 3);
  assert.match((await project.run(["curl", secure.url], { env })).stdout, /hello/);
  assert.match((await project.run(["curl", plain.url], { env: { ...env, NO_PROXY: "127.0.0.1" } })).stdout, /hello/);
  assert.deepEqual(plain.seen, ["/"]);
  const wrong = { env: { HTTPS_PROXY: proxy.url.replace("me:", "you:") } };
  for (const args of [["curl", secure.url], ["sandbox", "--", "curl", "-s", secure.url]]) {
    assert.match((await project.run(args, wrong)).stderr, /own proxy gave no way.* answered 407\. Check the login/);
  }
});

Deno.test("names and wildcards work, and an address is not its name", {
  ignore: ignore || lacks("network_hosts by name", "unshare", "ip"),
}, async () => {
  using project = new UserProject({ hosts: "203.0.113.7 api.example.test example.test other.test\n" }, Deno.uid()!);
  const script = `mount --bind hosts /etc/hosts; ip link set lo up; ip address add 203.0.113.7 dev lo
    python3 -m http.server -b 203.0.113.7 80 >/dev/null 2>&1 & trap "kill $!" EXIT
    until curl -sf other.test >/dev/null; do sleep 0.05; done
    "$0" sandbox --network-host '*.example.test' -- curl -s -w '%{http_code} ' -o /dev/null api.example.test \
      -o /dev/null example.test -o /dev/null other.test -o /dev/null 203.0.113.7`;
  const { stdout, stderr } = await project.run(["-rnm", "sh", "-ec", script, HANZO], {}, "unshare");
  assert.equal(stdout, "200 403 403 403 ", stderr);
});

Deno.test("curl, wget and hub servers are bound too", { ignore }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  await using listed = site();
  await using other = site();
  project.configure({
    sandbox_policy: { network_hosts: [listed.host] },
    mcp_servers: { far: { url: other.url } },
  });
  const env = { NO_PROXY: "*" };
  assert.ok((await project.call("curl", { url: listed.url })).ok);
  assert.ok((await project.call("wget", { url: listed.url, output: "page" })).ok);
  for (const url of [other.url, `${listed.url}/?to=${other.url}`]) {
    for (const [tool, input] of [["curl", { url }], ["wget", { url, output: "other" }]] as const) {
      const { error } = await project.call(tool, input, [], { env });
      assert.deepEqual([error.code, error.message.includes(other.host)], ["permission_denied", true]);
    }
  }
  await using server = await connect(project, { args: ["--tools", "mcp"] });
  assert.match((await server.call("mcp_call", { server: "far", tool: "any" })).text, /network_hosts/);
  assert.deepEqual(other.seen, []);
});

Deno.test("the browser is bound too", { ignore: ignore || lacks("the browser's hosts", "chromium") }, async () => {
  using project = new UserProject({}, Deno.uid()!);
  await using listed = site();
  await using other = site();
  await using server = await connect(project, { args: ["--tools", "browser", "--network-host", listed.host] });
  assert.match((await server.call("browser_navigate", { url: listed.url })).text, /hello/);
  const code = `fetch("${other.url}", { mode: "no-cors" }).then(() => "answered")`;
  assert.match((await server.call("browser_evaluate", { code })).text, /answered/);
  for (const url of [other.url, `${listed.url}/?to=${other.url}`]) {
    assert.match((await server.call("browser_navigate", { url })).text, /not in sandbox_policy.network_hosts/);
  }
  assert.deepEqual(other.seen, []);
});

for (const kind of ["modern", "legacy"] as const) {
  Deno.test(`${kind}: a person may allow a host once, or for the run`, { ignore }, async () => {
    using project = new UserProject({}, Deno.uid()!);
    await using listed = site();
    await using other = site();
    await using server = await connectAsking(project, { kind, args: ["--network-host", listed.host] });
    const command = `curl -sf ${other.url} ${other.url}`;
    server.replies.push("denied", "approved", "approved_for_session");
    assert.match((await server.call("shell", { command })).text, new RegExp(`${other.host} cannot be reached`));
    assert.deepEqual(other.seen, []);
    for (let run = 0; run < 3; run++) assert.match((await server.call("shell", { command })).text, /^hellohello/);
    assert.match((await server.call("curl", { url: other.url })).text, /hello/);
    assert.deepEqual(server.forms.map(({ message }) => message.includes(other.host)), [true, true, true]);
  });
}

Deno.test("a server that one command starts is reached by the next, and by curl", { ignore }, async () => {
  using project = new UserProject({ "page.txt": "own page" }, Deno.uid()!);
  const [port] = freePorts(1);
  const url = `http://localhost:${port}/page.txt`;
  {
    await using server = await connect(project, { args: ["--network-host", "example.test"] });
    const started = await server.call("shell", { command: `python3 -m http.server -b 127.0.0.1 ${port}`, ready: url });
    assert.match(started.text, /Ready/);
    assert.match((await server.call("shell", { command: `curl -s ${url}` })).text, /own page/);
    assert.match((await server.call("curl", { url })).text, /own page/);
  }
  assert.deepEqual(readdirSync(`${project.home}/keeper`), []);
});

Deno.test("Landlock alone refuses network_hosts", { ignore: await lacksBackend("Landlock", "landlock") }, async () => {
  using project = new UserProject();
  project.configure({ sandbox_backend: "landlock" });
  const { code, stderr } = await project.run(["sandbox", "--network-host", "example.test", "--", "true"]);
  assert.deepEqual([code, /landlock cannot enforce sandbox_policy.network_hosts/.test(stderr)], [126, true]);
});
