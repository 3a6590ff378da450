import assert from "node:assert/strict";
import { globSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { serve } from "../../support/http.ts";
import { connect } from "../../support/mcp.ts";
import { Project } from "../../support/project.ts";
import { until } from "../../support/wait.ts";

const bytesOf = (factor) => Uint8Array.from({ length: 300_000 }, (_, index) => index * factor % 251);

/** Serves one file with ranges. While `stall` is set, it sends the first part and then nothing. */
function fileServer(file) {
  const ranges = [];
  const site = serve((request) => {
    const etag = file.etag;
    const from = request.headers.get("if-range") === etag ? Number(/\d+/.exec(request.headers.get("range"))) : 0;
    ranges.push(from);
    const { length } = file.bytes;
    if (from) {
      return new Response(file.bytes.slice(from), {
        status: 206,
        headers: { etag, "content-range": `bytes ${from}-${length - 1}/${length}` },
      });
    }
    const stalled = new ReadableStream({
      start: (stream) => (file.stall = file.stall && stream).enqueue?.(file.bytes.slice(0, 100_000)),
    });
    return new Response(file.stall ? stalled : file.bytes, { headers: { etag } });
  });
  return { ...site, ranges };
}

for (const changed of [false, true]) {
  Deno.test(`an interrupted wget leaves no file, then ${changed ? "starts a changed one again" : "resumes"}`, async () => {
    using project = new Project();
    const file = { bytes: bytesOf(1), etag: '"1"', stall: true };
    await using site = fileServer(file);
    const child = project.spawn(["wget", `${site.url}/a%20b.bin?x=1`]);
    await until(
      "the first part",
      () =>
        globSync(`${project.home}/downloads/*`).some((it) => statSync(it, { throwIfNoEntry: false })?.size === 100_000),
    );
    child.kill("SIGKILL");
    await child.output();
    await child.stdin.close();
    assert.deepEqual(readdirSync(project.dir), []);

    Object.assign(file, { stall: false }, changed && { bytes: bytesOf(7), etag: '"2"' });
    const { data } = await project.json(["wget", `${site.url}/a%20b.bin?x=1`]);
    assert.deepEqual([data.files[0].path, data.files[0].bytes], ["a b.bin", 300_000]);
    assert.deepEqual(Deno.readFileSync(project.path("a b.bin")), file.bytes);
    assert.deepEqual(site.ranges, [0, changed ? 0 : 100_000]);
  });
}

Deno.test("wget reports progress, and saves neither an error page nor over a file", async () => {
  using project = new Project({ "old.txt": "mine" });
  await using site = serve((_, url) => new Response("theirs", { status: url.pathname === "/gone" ? 404 : 200 }));
  assert.equal((await project.json(["wget", `${site.url}/gone`])).error.code, "http_error");
  assert.equal((await project.json(["wget", `${site.url}/old.txt`])).error.code, "already_exists");
  assert.equal((await project.json(["wget", site.url, "-O", "../out"])).code, 126);
  assert.deepEqual([readdirSync(project.dir), project.read("old.txt")], [["old.txt"], "mine"]);
  await using server = await connect(project);
  const progress = [];
  await server.call("wget", { url: `${site.url}/old.txt`, overwrite: true }, {
    onprogress: (it) => progress.push(it.total),
  });
  assert.deepEqual([project.read("old.txt"), progress], ["theirs", [6]]);
});

Deno.test("a mirror takes the pages below its start with their assets, and stays in its folder", async () => {
  using project = new Project({ "copy/docs/keep": "", "elsewhere/keep": "" });
  symlinkSync("../../elsewhere", project.path("copy/docs/linked"));
  let strayed = 0;
  await using other = serve(() => new Response(String(++strayed)));
  const links = [
    "index.html",
    "guide",
    "guide/deep#top",
    "../up",
    other.url,
    "away",
    "..%2F..%2F..%2Fescape",
    "linked/x",
  ];
  const pages = {
    "/docs/": `<link rel=stylesheet href="/site.css">${links.map((it) => `<a href="${it}">x</a>`).join("")}`,
    "/docs/guide/deep": '<a href="deeper">too deep</a><img src="pic.png">',
  };
  await using site = serve((_, { pathname }) => {
    if (pathname === "/docs/away") return Response.redirect(other.url);
    const type = pathname.endsWith(".css") ? "text/css" : pathname.endsWith(".png") ? "image/png" : "text/html";
    return new Response(pages[pathname] ?? "a { background: url('bg.png') }", { headers: { "content-type": type } });
  });
  const { error, data } = await project.json(["wget", `${site.url}/docs/`, "-r", "-l", "1", "-O", "copy"]);
  assert.deepEqual(data.files.map(({ path }) => path.replace(/^copy\//, "")).sort(), [
    "bg.png",
    "docs/..%2F..%2F..%2Fescape.html",
    "docs/guide.html",
    "docs/guide/deep.html",
    "docs/guide/pic.png",
    "docs/index.html",
    "site.css",
  ]);
  assert.deepEqual([error.code, data.failed.map(({ url }) => url)], ["incomplete", [`${site.url}/docs/linked/x`]]);
  assert.deepEqual(data.skipped, { too_deep: 1, outside: 2 });
  assert.deepEqual([readdirSync(project.path("elsewhere")), strayed], [["keep"], 0]);
});

Deno.test("wget does not take - for a file's name", async () => {
  using project = new Project();
  await using site = serve(() => new Response("a"));
  const { code, stderr } = await project.run(["wget", site.url, "-O", "-"]);
  assert.match(stderr, /use curl/);
  assert.deepEqual([code, readdirSync(project.dir)], [2, []]);
});
