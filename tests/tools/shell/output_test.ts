import assert from "node:assert/strict";
import fc from "fast-check";
import { Capture } from "../../../core/os/capture.ts";
import { StateFolder } from "../../../core/os/state.ts";
import { concatBytes } from "../../../core/os/stdio.ts";
import { MarkSplitter } from "../../../tools/dag/launchers.ts";
import { PrefixedLines } from "../../../tools/dag/lines.ts";
import { LogReader, LogWriter } from "../../../tools/shell/jobs/log.ts";
import { Project } from "../../support/project.ts";

const encode = (text: string) => new TextEncoder().encode(text);
const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "é", "😀"), maxLength: 80, size: "max" });
const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });

function* chunks(bytes: Uint8Array, sizes: number[]) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) yield bytes.subarray(at, at += sizes[turn % sizes.length]);
}

Deno.test("a capture keeps everything, or a true head and tail with the size cut", () => {
  const limit = fc.integer({ min: 4, max: 120 });
  const property = fc.property(text, sizes, limit, limit, (whole, sizes, limit, shown) => {
    const capture = new Capture(limit);
    for (const chunk of chunks(encode(whole), sizes)) capture.write(chunk);
    const { length } = encode(whole);
    if (length <= Math.min(limit, shown)) return assert.equal(capture.text(shown), whole);
    const [, head, cut, size, tail] = capture.text(shown).match(/^(.*)\n\[… (\d+) of (\d+) bytes cut\.\]\n(.*)$/s)!;
    assert.ok(whole.startsWith(head) && whole.endsWith(tail) && encode(head + tail).length <= shown);
    assert.deepEqual([encode(head + tail).length + Number(cut), Number(size)], [length, length]);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

Deno.test("lines get one prefix each, however the stream is cut", () => {
  const property = fc.property(text, sizes, (whole, sizes) => {
    let printed = "";
    const lines = new PrefixedLines("[é] ", (bytes) => printed += decode(bytes));
    for (const chunk of chunks(encode(whole), sizes)) lines.write(chunk);
    lines.end();
    assert.equal(printed, whole && whole.replace(/\n$/, "").split("\n").map((line) => `[é] ${line}\n`).join(""));
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

Deno.test("a progress bar keeps its prefix, and CRLF is one line end", () => {
  let printed = "";
  new PrefixedLines("[a] ", (bytes) => printed += decode(bytes)).write(encode("1%\r2%\r\r\nok\r\n"));
  assert.equal(printed, "[a] 1%\r[a] 2%\r\r\n[a] ok\r\n");
});

Deno.test("a launcher's marks are found in any bytes, however the stream is cut", () => {
  const output = fc.array(fc.constantFrom(0xff, 0x74, 10, 0), { maxLength: 8 });
  const property = fc.property(fc.array(output), sizes, (outputs, sizes) => {
    const stream = concatBytes(outputs.flatMap((it) => [Uint8Array.of(...it, 0xff), encode("token007")]));
    const found: number[][] = [[]];
    const splitter = new MarkSplitter("token");
    for (const chunk of chunks(stream, sizes)) {
      splitter.take(chunk, (bytes) => found.at(-1)!.push(...bytes), (code) => code === "007" && found.push([]));
    }
    assert.deepEqual(found, [...outputs, []]);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

Deno.test("a log stays capped, and a cursor accounts for every byte once", () => {
  using project = new Project();
  const folder = new StateFolder(project.home);
  const [writer, reader] = [new LogWriter(folder), new LogReader(folder)];
  const whole = encode(Array.from({ length: 220_000 }, (_, n) => `${String(n).padStart(99, ".")}\n`).join(""));
  for (const chunk of chunks(whole, [65_536, 999])) writer.write(chunk);
  writer.close();
  assert.deepEqual(folder.list().sort(), ["log.0", "log.4", "log.5"]);
  let [cursor, dropped] = [0, 0];
  while (cursor < whole.length) {
    const page = reader.from(cursor, 1_000_000);
    assert.ok(decode(page.bytes) === decode(whole.subarray(cursor + page.dropped, page.cursor)));
    [cursor, dropped] = [page.cursor, dropped + page.dropped];
  }
  assert.equal(dropped, 3 * 4 * 1024 * 1024);
  assert.match(decode(reader.tail(2, 5000).bytes), /^\.+219998\n\.+219999\n$/);
  assert.match(decode(reader.from(100, 5000, 1).bytes), /^\.+1\n$/);
});
