// docs/browser.md, and "Web and JSON" in docs/cli.md
import { pdf } from "../documents.ts";
import { desktop, onPage, open } from "../programs.ts";
import { file, fresh, many, MB, nested, prose, text, x } from "../samples.ts";
import type { Limit } from "./limit.ts";

const logging = (value: (size: number) => unknown) =>
  onPage((n) => `<script>console.log(${JSON.stringify(value(n))})</script>`, "browser_logs", {});

const block = (width: number, height: number) =>
  `<body style="margin: 0"><div style="width: ${width}px; height: ${height}px">`;

/** Each takes 100 bytes of a reply, roughly. */
const paragraphs = (bytes: number, words = 98) => `<p>${x(words)}</p>`.repeat(bytes / 100);
const numberIn = ({ url }: Request) => Number(/\d*$/.exec(url)![0]);
const html = (body: string) => new Response(body, { headers: { "content-type": "text/html" } });

/** It ends before the length that it announced. */
const broken = () => new Response(ReadableStream.from([Uint8Array.of(1)]), { headers: { "content-length": "9" } });

export const WEB_LIMITS: Limit[] = [
  ["curl, a body of # bytes", 32_000_000, (n, it) => ["curl", { url: it.publish("/a", text(n), "text/plain") }]],
  ["curl, # redirects", 20, (n, it) => ["curl", {
    url: it.publish("*", (request) => {
      const made = numberIn(request);
      return new Response(null, made < n ? { status: 302, headers: { location: `/${made + 1}` } } : {});
    }),
  }]],
  ["wget, # tries", 3, (n, it) => {
    let tries = 0;
    return ["wget", {
      url: it.publish("/a", () => ++tries < n ? broken() : new Response("a")),
      output: fresh(),
    }];
  }],
  ["wget, a mirror # links deep", 5, (n, it) => {
    const url = it.publish("*", (request) => html(numberIn(request) < n ? `<a href="/${numberIn(request) + 1}">` : ""));
    return ["wget", { url, recursive: true, output: fresh() }];
  }, { says: /beyond depth/ }],
  ["wget, a mirror of # addresses", 20_000, (n, it) => {
    // Saving each would take minutes, so they redirect to the first.
    it.publish("*", () => new Response(null, { status: 301, headers: { location: "/" } }));
    const url = it.publish("/", many(n - 1, (at) => `<a href="/${at}.txt"></a>`).join(""));
    return ["wget", { url, recursive: true, output: fresh() }];
  }, { says: /at most 20000 addresses/, slow: true }],
  ["jq, # bytes of JSON Lines", 64 * MB, (n, it) => [
    "jq",
    { filter: "select(.id == 0)", file: file(it, `{"id":1,"a":"${x(80)}"}\n`.repeat(n / 100).padEnd(n)) },
  ]],
  ["jq, about # small objects", 500_000, (n, it) => [
    "jq",
    { filter: "length", file: file(it, JSON.stringify(many(n, (id) => ({ id, name: prose(2) })))) },
  ], { within: 100_000 }],

  ["browser_navigate, an outline of # bytes", 8000, (n, it) => [
    "browser_navigate",
    { url: it.publish("/a", paragraphs(n, 76)) },
  ], { says: /offset/, within: 800 }],
  ["browser_snapshot, # bytes", 20_000, onPage((n) => paragraphs(n, 76), "browser_snapshot", {}), {
    says: /offset/,
    within: 2000,
  }],
  ["browser_read, # bytes", 20_000, onPage(paragraphs, "browser_read", {}), { says: /offset/, within: 500 }],
  ["browser_snapshot, a line of # characters", 500, onPage((n) => `<p>${x(n)}`, "browser_snapshot", {}), { says: /…/ }],
  [
    "browser_snapshot, # options",
    25,
    onPage((n) => `<select>${many(n, (at) => `<option>o${at}`).join("")}</select>`, "browser_snapshot", {}),
    { says: /more/ },
  ],
  ["browser_screenshot, # pixels wide", 7900, onPage((n) => block(n, 10), "browser_screenshot", { full_page: true }), {
    says: /Only the left/,
  }],
  [
    "browser_screenshot, # pixels tall",
    20_000,
    onPage((n) => block(10, n), "browser_screenshot", { full_page: true }),
    {
      says: /top/,
    },
  ],
  [
    "browser_screenshot, # pixels tall in files",
    79_000,
    onPage((n) => block(10, n), "browser_screenshot", { full_page: true, path: "page.png" }),
    { says: /top/ },
  ],
  [
    "browser_logs, # messages",
    1000,
    onPage((n) => `<script>for (let i = 0; i < ${n}; i++) console.log("a")</script>`, "browser_logs", { limit: 1000 }),
    { says: /earlier|no longer/ },
  ],
  ["browser_logs, # requests", 1000, async (n, it) => {
    await open(it, '<link rel="icon" href="data:,">');
    it.publish("/a", "");
    await it.call("browser_evaluate", { code: `(async () => { for (let i = 1; i < ${n}; i++) await fetch("/a") })()` });
    return ["browser_logs", { kind: "network", limit: 1000, static: true }];
  }, { says: /earlier|no longer/ }],
  ["browser_logs, objects # deep", 5, logging((n) => nested<unknown>(n, "core", (a) => ({ a }))), {
    says: /\[Object\]/,
  }],
  ["browser_logs, # entries of an object", 50, logging((n) => many(n, (at) => at)), { says: /…/ }],
  ["browser_logs, a source map of # bytes", 32 * MB, async (n, it) => {
    it.publish("/a.js", "console.log(1)\n//# sourceMappingURL=a.map", "text/javascript");
    it.publish("/a.map", JSON.stringify({ version: 3, sources: ["a.ts"], mappings: "AAAA" }).padEnd(n), "text/plain");
    await open(it, '<script src="/a.js"></script>');
    return ["browser_logs", {}];
  }, { says: /source map/i }],
  ["browser_read, a PDF of # bytes", 128 * MB, async (n, it) => {
    await it.call("browser_navigate", { url: it.publish("/a.pdf", pdf(1, n), "application/pdf"), snapshot: false });
    return ["browser_read", {}];
  }, { slow: true }],
  ["computer_screenshot, # pixels a side", 1280, async (n, it) => {
    await desktop(it, n, 100);
    return ["computer_screenshot", {}];
  }, { says: /showing the 1281/ }],
];
