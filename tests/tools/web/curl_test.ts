import assert from "node:assert/strict";
import { serve } from "../../support/http.ts";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";

async function echo(request) {
  return Response.json({
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: await request.text(),
  });
}

Deno.test("curl sends headers and JSON as typed, and prints binary bodies whole", async () => {
  using project = new Project();
  const bytes = Uint8Array.from({ length: 70_000 }, (_, index) => index % 256);
  await using site = serve((request, url) => url.pathname === "/bin" ? new Response(bytes) : echo(request));
  const body = '{"id": 9007199254740993, "text": "$(x) \'"}';
  const { stdout } = await project.run(["curl", site.url, "-H", "X-Note: a=b: c", "--json-body", body]);
  const seen = JSON.parse(stdout);
  assert.deepEqual([seen.method, seen.body, seen.headers["x-note"]], ["POST", body, "a=b: c"]);
  assert.equal(seen.headers["content-type"], "application/json");
  assert.deepEqual((await project.run(["curl", `${site.url}/bin`])).bytes, bytes);
  project.write("body.json", body);
  for (const flag of ["-d", "--json-body"]) {
    assert.equal(JSON.parse((await project.run(["curl", site.url, flag, "@body.json"])).stdout).body, body);
  }
  assert.equal(
    JSON.parse((await project.call("curl", { url: site.url, data: "@body.json" })).data.body).body,
    "@body.json",
  );
});

Deno.test("curl keeps credentials within an origin and drops them on leaving it", async () => {
  using project = new Project();
  await using other = serve(echo);
  await using site = serve((request, url) => {
    const location = { "/same": "/echo", "/away": other.url, "/loop": "/loop" }[url.pathname];
    return location ? new Response(null, { status: 302, headers: { location } }) : echo(request);
  });
  await using server = await connect(project, { args: ["--structured"] });
  const headers = { Authorization: "Bearer abc", Cookie: "a=1", "X-Api-Key": "k", Accept: "text/x" };
  const headersAt = async (path) =>
    JSON.parse((await server.call("curl", { url: site.url + path, headers })).data.body).headers;
  assert.equal((await headersAt("/same")).authorization, "Bearer abc");
  const away = await headersAt("/away");
  assert.deepEqual([away.authorization, away.cookie, away["x-api-key"], away.accept], [
    undefined,
    undefined,
    undefined,
    "text/x",
  ]);
  assert.match((await server.call("curl", { url: `${site.url}/loop` })).text, /network_error.*more than 20/);
  const split = await server.call("curl", { url: site.url, headers: { a: "1\r\nb: 2" } });
  assert.match(split.text, /invalid_input.*header "a"/);
});

Deno.test("curl gives a page as Markdown, in the page's own charset", async () => {
  using project = new Project();
  const html = '<html><head><meta charset="iso-8859-1"><title>T</title></head><body><script>hidden()</script>' +
    '<h1>Caf\xe9</h1><a href="/next">Next</a><table><tr><th>A</th></tr><tr><td>1</td></tr></table></body></html>';
  const page = Uint8Array.from(html, (character) => character.charCodeAt(0));
  await using site = serve(() => new Response(page, { headers: { "content-type": "text/html" } }));
  const { stdout } = await project.run(["curl", site.url, "--markdown"]);
  assert.match(stdout, /^# Café\n/);
  assert.ok(stdout.includes(`[Next](${site.url}/next)`));
  assert.match(stdout, /\| A +\|/);
  assert.doesNotMatch(stdout, /hidden/);
});

Deno.test("curl fails on request for a bad status, and with the network off", async () => {
  using project = new Project();
  let requests = 0;
  await using site = serve(() => new Response(`gone ${++requests}`, { status: 404 }));
  const plain = await project.json(["curl", site.url]);
  assert.deepEqual([plain.code, plain.data.status, plain.data.body], [0, 404, "gone 1"]);
  const strict = await project.json(["curl", site.url, "--fail"]);
  assert.deepEqual([strict.code, strict.error.code], [1, "http_error"]);
  assert.equal((await project.json(["curl", site.url, "--no-network"])).code, 126);
  assert.equal((await project.json(["curl", "file:///a"])).code, 2);
  assert.equal(requests, 2);
});

Deno.test("curl sends a file's bytes as they are, and keeps a reply's", async () => {
  const bodies = { png: [0x89, 0x50, 0x4e, 0x47, 0, 0xff], bom: [0xef, 0xbb, 0xbf, 0x61, 13, 10], latin: [0x63, 0xe9] };
  using project = new Project();
  await using site = serve(async (request) =>
    new Response(await request.bytes(), { headers: { "content-type": "text/plain" } })
  );
  for (const [name, body] of Object.entries(bodies)) {
    const bytes = Uint8Array.from(body);
    project.write(name, bytes);
    assert.deepEqual((await project.run(["curl", site.url, "-d", `@${name}`])).bytes, bytes);
    assert.deepEqual((await project.run(["curl", site.url, "--data-binary", "@-"], { stdin: bytes })).bytes, bytes);
  }
  assert.equal((await project.run(["curl", site.url, "--data-raw", "@png"])).stdout, "@png");
  const { data } = await project.call("curl", { url: site.url, data: "Y+k=", data_encoding: "base64" });
  assert.equal(data.body_base64, "Y+k=");
  assert.equal((await project.call("curl", { url: site.url, data: "é", data_encoding: "base64" })).code, 2);
});

Deno.test("curl converts a long page as it does a short one, and says which bytes fit no text", async () => {
  using project = new Project();
  const long = `<table><tr><th>A<th>B${'<tr><td>é<td><a href="/b">b</a>'.repeat(4000)}</table>`;
  const pages = { "/long": long, "/stray": Uint8Array.of(0x63, 0xe9) };
  const headers = { "content-type": "text/html; charset=utf-8" };
  await using site = serve((_, { pathname }) => new Response(pages[pathname], { headers }));
  await using server = await connect(project);
  const get = async (path) => (await server.call("curl", { url: site.url + path, markdown: true })).text;
  assert.ok((await get("/long")).endsWith(`\n| é   | [b](${site.url}/b) |`.repeat(100)));
  assert.match(await get("/stray"), /Some bytes are not utf-8/);
});

Deno.test("a reply that cannot be read does not hide that the request was carried out", async () => {
  using project = new Project();
  await using site = serve(() => new Response(new Uint8Array(32_000_001), { status: 201 }));
  const { error } = await project.call("curl", { url: site.url, data: "a" });
  assert.match(error.message, /The request itself was carried out \(201/);
});
