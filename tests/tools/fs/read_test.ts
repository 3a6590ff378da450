import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fc from "fast-check";
import iconv from "iconv-lite";
import { Project } from "../../support/project.ts";
import { open, sha256 } from "./session.ts";
import { latin1 } from "./tree.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

Deno.test("on the command line read copies bytes as cat does, and selects and numbers lines", async () => {
  const binary = Uint8Array.from({ length: 700_000 }, (_, index) => index * 7);
  using project = new Project({ "a.bin": binary, "a.txt": latin1("one\r\ncaf\xe9\r\nthree"), "-n": "dash" });
  const read = (...args: string[]) => project.run(["fs", "read", ...args]);
  assert.deepEqual((await read("a.bin")).bytes, binary);
  assert.deepEqual((await read("a.txt", "--offset", "2", "--limit", "1")).bytes, latin1("caf\xe9\r\n"));
  assert.equal((await read("a.txt", "--offset", "-2", "-n")).stdout, "     2\tcafé\r\n     3\tthree");
  assert.equal((await read("--", "-n")).stdout, "dash");
  assert.equal((await project.json(["fs", "read", "a.txt"])).data.content, "one\r\ncafé\r\nthree");
  const missing = await read("b.md");
  assert.deepEqual([missing.code, missing.stdout], [1, ""]);
  assert.match(missing.stderr, /path_not_found/);
});

Deno.test("a model gets numbered pages, with the digest and the way on", async () => {
  const text = "a\r\nb\r\nc\r\n";
  await using fs = await open({ "a.txt": text, empty: "" });
  const page = await fs.ok("read", { path: "a.txt", offset: 2, limit: 1 });
  assert.equal(
    page.reply,
    `2\tb\n[Lines 2-2 of 3. More follows: use offset 3. CRLF line endings. sha256 ${sha256(text)}]`,
  );
  assert.deepEqual([page.content, page.start_line, page.end_line, page.next_offset, page.truncated], [
    "b\r\n",
    2,
    2,
    3,
    true,
  ]);
  const tail = await fs.ok("read", { path: "a.txt", offset: -50 });
  assert.deepEqual([tail.content, tail.start_line, tail.next_offset, tail.truncated], [text, 1, null, false]);
  assert.equal((await fs.ok("read", { path: "a.txt", offset: 4 })).content, "");
  assert.match(await fs.refuses("offset_out_of_range", "read", { path: "a.txt", offset: 5 }), /has 3 lines/);
  await fs.refuses("offset_out_of_range", "read", { path: "a.txt", column: 9 });
  assert.match((await fs.ok("read", { path: "empty", offset: -1 })).reply, /empty/);
});

Deno.test("pages from any line add up to the rest of the text, and no reply is cut", async () => {
  await using fs = await open({}, { max_output_bytes: 2000 });
  const line = fc.tuple(
    fc.string({ unit: fc.constantFrom("a", "é", "😀", '"', "\t", "Ċ", "ਊ") }),
    fc.constantFrom(1, 1, 1, 300),
  )
    .map(([part, times]) => `plain text${part.repeat(times)}`);
  const shape = [
    fc.constantFrom("utf-8", "utf-16le", "utf-16be"),
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    fc.integer({ min: -12, max: 1 }),
  ] as const;
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 1 }),
    ...shape,
    async (parts, encoding, ending, closed, from) => {
      const lines = parts.map((part, index) => closed || index < parts.length - 1 ? part + ending : part);
      fs.project.write("f", iconv.encode(lines.join(""), encoding, { addBOM: encoding !== "utf-8" || closed }));
      let content = "";
      for (let next: object | undefined = { offset: from }; next;) {
        const page = await fs.ok("read", { path: "f", ...next });
        assert.ok(page.content.isWellFormed() && !page.reply.includes("bytes cut"));
        if (content === "") assert.equal(page.start_line, from < 0 ? Math.max(1, lines.length + from + 1) : 1);
        content += page.content;
        next = page.truncated ? { offset: page.next_offset, column: page.next_column } : undefined;
      }
      assert.equal(content, lines.slice(Math.min(from, 0)).join(""));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 40 });
});

Deno.test("either end of a large file, and its middle, come with the right numbers", async () => {
  const lines = Array.from({ length: 600_000 }, (_, index) => `this is line ${index + 1}\n`);
  await using fs = await open({ log: Buffer.from(`${lines.join("")}caf\xe9 at the end\n`, "latin1") });
  const tail = await fs.ok("read", { path: "log", offset: -50 });
  assert.deepEqual([tail.start_line, tail.end_line, tail.sha256], [599_952, 600_001, null]);
  assert.equal(tail.content, `${lines.slice(-49).join("")}café at the end\n`);
  assert.equal((await fs.ok("read", { path: "log", offset: 345_678, limit: 1 })).content, "this is line 345678\n");
  const first = await fs.ok("read", { path: "log" });
  assert.equal(first.content, lines.slice(0, first.next_offset - 1).join(""));
  assert.match(first.reply, /More follows: use offset \d+\]$/);
});

Deno.test("encodings are detected, or taken as given", async () => {
  const samples = {
    "shift_jis": "これは日本語の文章です。設定ファイルを読み込みます。\n",
    "windows-1251": "Это обычный текст на русском языке, который хранится в файле.\n",
    "gb18030": "这是一个简体中文的文本文件，我们用它来测试不同的编码是不是可以读。\n",
    "windows-1252": "Größe: 5 €, déjà vu, naïve\n",
    "utf-16le": "no byte order mark\r\n",
  };
  await using fs = await open(
    Object.fromEntries(Object.entries(samples).map(([name, text]) => [name, iconv.encode(text, name)])),
  );
  for (const [path, text] of Object.entries(samples)) {
    const { content, encoding } = await fs.ok("read", { path });
    assert.deepEqual([content, encoding], [text, path]);
  }
  fs.project.write("polish", iconv.encode("łąka\n", "iso-8859-2"));
  assert.equal((await fs.ok("read", { path: "polish", encoding: "latin2" })).content, "łąka\n");
  await fs.refuses("invalid_input", "read", { path: "polish", encoding: "klingon" });
  fs.project.write("mac", "one\rtwo\r");
  assert.match((await fs.ok("read", { path: "mac" })).reply, /^1\tone\n2\ttwo\n/);
});

Deno.test("an image goes as an image, and what is not text is refused by its kind", async () => {
  const png = Uint8Array.fromBase64(PIXEL);
  await using fs = await open({
    "shot.dat": png,
    "tall.png": png.with(21, 1),
    "a.bin": latin1("\x7fELF\0\0\0\x01\0"),
    "d/x": "",
  });
  assert.deepEqual((await fs.server.call("read", { path: "shot.dat" })).content[1], {
    type: "image",
    data: PIXEL,
    mimeType: "image/png",
  });
  await fs.refuses("file_too_large", "read", { path: "tall.png" });
  await fs.refuses("binary_file", "read", { path: "a.bin" });
  await fs.project.run(["pipe"], {}, "mkfifo");
  for (
    const [tool, input] of Object.entries({
      read: {},
      write: { content: "" },
      edit: { old_string: "a", new_string: "b" },
      search: { pattern: "a" },
      copy: { destination: "x" },
    })
  ) {
    assert.match(await fs.refuses("not_a_file", tool, { path: "pipe", ...input }), /FIFO/);
  }
  assert.match(await fs.refuses("not_a_file", "read", { path: "d" }), /folder/);
});

Deno.test("a missing file's look-alike is offered, but never a denied one", async () => {
  await using fs = await open({ "shots/9\u202fAM.txt": "x", ".env": "secret" });
  assert.match(
    await fs.refuses("path_not_found", "read", { path: "shots/9 AM.txt" }),
    /shots\/9\u202fAM.txt.*9\\u202fAM/,
  );
  assert.match(await fs.refuses("path_not_found", "read", { path: "Shots/a" }), /mean shots\/a/);
  assert.doesNotMatch(await fs.refuses("path_not_found", "read", { path: ".e_nv" }), /\.env/);
});

Deno.test("a reply that was cut can be read whole from where it was saved", async () => {
  await using fs = await open({ a: "a\n" }, { max_output_bytes: 2000 });
  const long = "é".repeat(4000);
  const { text } = await fs.server.call("edit", { path: "a", old_string: "a", new_string: long });
  const path = /page through all of it: (.*)\]/.exec(text)![1];
  let saved = "";
  for (let page = { next_offset: 1, truncated: true }; page.truncated; saved += page.content) {
    page = await fs.ok("read", { path, offset: page.next_offset, column: page.next_column });
  }
  assert.ok(saved.endsWith(`-a\n+${long}`));
});
