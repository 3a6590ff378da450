import assert from "node:assert/strict";
import { zipSync } from "fflate";
import { ROOT } from "../../support/project.ts";
import { open } from "./session.ts";

// Made with ReportLab, python-docx and openpyxl. swollen.pdf is one stream of spaces, compressed twice.
const fixtures = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, Deno.readFileSync(`${ROOT}/tests/fixtures/documents/${name}`)]));

Deno.test("a model reads a PDF by pages, and the command line still copies its bytes", async () => {
  await using fs = await open(fixtures("report.pdf", "locked.pdf"));
  const whole = await fs.ok("read", { path: "report.pdf" });
  assert.equal(whole.content, "--- Page 1 ---\nFirst page\n--- Page 2 ---\n--- Page 3 ---\n배포는 월요일\n");
  assert.match(whole.reply, /pages 1-3.*No text on page 2: it may be a scan/);
  assert.equal((await fs.ok("read", { path: "report.pdf", pages: "3-9" })).content, "--- Page 3 ---\n배포는 월요일\n");
  const part = await fs.ok("read", { path: "report.pdf", offset: 2, limit: 1 });
  assert.deepEqual([part.content, part.next_offset], ["First page\n", 3]);
  await fs.refuses("offset_out_of_range", "read", { path: "report.pdf", pages: "4" });
  await fs.refuses("invalid_input", "read", { path: "report.pdf", pages: "3-1" });
  assert.match(await fs.refuses("unsupported", "read", { path: "locked.pdf" }), /password/);
  assert.deepEqual((await fs.project.run(["fs", "read", "report.pdf"])).bytes, fs.bytes("report.pdf"));
  const { stdout } = await fs.project.run(["fs", "read", "report.pdf", "--pages", "1"]);
  assert.equal(stdout, "--- Page 1 ---\nFirst page\n");
});

Deno.test("a DOCX is read as Markdown, an XLSX as CSV, and a notebook as its JSON", async () => {
  await using fs = await open({ ...fixtures("plan.docx", "costs.xlsx"), "n.ipynb": '{"cells": []}\n' });
  const { content } = await fs.ok("read", { path: "plan.docx" });
  assert.match(content, /^# Release plan\n[^]*- +Freeze the café branch\n[^]*\| api +\| platform +\|/);
  const costs = await fs.ok("read", { path: "costs.xlsx" });
  assert.match(costs.content, /^--- Sheet 1: Costs ---\nitem,price,due,paid\n"disk, ""big""",0.1,2024-02-29,TRUE\n/);
  assert.match(costs.reply, /never computed, are empty here \(2\)/);
  for (const sheet of ["2024", "2"]) {
    assert.equal((await fs.ok("read", { path: "costs.xlsx", sheet })).content, "--- Sheet 2: 2024 ---\n,\n,\n,007\n");
  }
  assert.match(await fs.refuses("not_found", "read", { path: "costs.xlsx", sheet: "x" }), /\["Costs","2024"\]/);
  assert.match((await fs.ok("read", { path: "n.ipynb" })).reply, /^1\t\{"cells": \[\]\}\n.*jupyter_read/);
  await fs.refuses("invalid_input", "read", { path: "n.ipynb", pages: "1" });
});

Deno.test("a document that is damaged, or unpacks to too much, is refused", async () => {
  const large = zipSync({ "word/document.xml": new Uint8Array(1) }, { level: 0 });
  const directory = large.findLastIndex((byte, at) => byte === 0x50 && large[at + 1] === 0x4b && large[at + 2] === 1);
  new DataView(large.buffer).setUint32(directory + 24, 2 ** 30, true);
  const cut = fixtures("plan.docx")["plan.docx"].slice(0, 2000);
  const locked = Uint8Array.fromHex("d0cf11e0a1b11ae100");
  await using fs = await open({
    ...fixtures("swollen.pdf"),
    "locked.xlsx": locked,
    "large.docx": large,
    "cut.docx": cut,
  });
  assert.match(await fs.refuses("file_too_large", "read", { path: "large.docx" }), /unpacks to/);
  assert.match(await fs.refuses("file_too_large", "read", { path: "swollen.pdf" }), /memory/);
  assert.match(await fs.refuses("binary_file", "read", { path: "cut.docx" }), /damaged/);
  assert.match(await fs.refuses("unsupported", "read", { path: "locked.xlsx" }), /password/);
});

Deno.test("a form's values, a comment, an exponent, times of day and a chart sheet are not lost or misread", async () => {
  await using fs = await open(fixtures("form.pdf", "power.docx", "times.xlsx"));
  const read = (path: string) => fs.ok("read", { path });
  assert.equal(
    (await read("form.pdf")).content,
    "--- Page 1 ---\nOrder\n[Comment: Check this]\n[Field name: Ada]\n[Field size: large]\n",
  );
  assert.equal((await read("power.docx")).content.trim(), "10<sup>3</sup> H<sub>2</sub>O");
  const { content, reply } = await read("times.xlsx");
  assert.match(content, /^09:30:00,1900-01-01,2024-01-01T00:00:01,2024-01-01T00:00:02,2024-01-01T00:00:03$/m);
  assert.match(reply, /Charts are not shown: \["Plot"\]/);
});
