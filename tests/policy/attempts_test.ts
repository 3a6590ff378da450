// Writes the table of attempts in docs/security.md with WRITE_DOCS=1, and otherwise checks it.
import assert from "node:assert/strict";
import { ATTEMPT_NAMES, target, working } from "../support/attempts.ts";
import { lacks } from "../support/needs.ts";
import { ROOT } from "../support/project.ts";
import { lacksBackend } from "../support/sandbox.ts";

const PAGE = `${ROOT}/docs/security.md`;
const TABLE = /^\| Attempt .*\n(\|.*\n)*/m;
const COLUMNS: [title: string, backend: string, flags: string][] = [
  ["Default", "bubblewrap", ""],
  ["`read-only`", "bubblewrap", "--sandbox read-only"],
  ["Guard", "bubblewrap", "--guard"],
  ["Guard and hosts", "bubblewrap", "--guard --network-host example.test"],
  ["Landlock: default", "landlock", ""],
  ["Landlock: `read-only`", "landlock", "--sandbox read-only"],
  ["Landlock: guard", "landlock", "--guard"],
];
const NAME = "the table of attempts";
const ignore = lacks(NAME, "curl") || await lacksBackend(NAME, "bubblewrap") || await lacksBackend(NAME, "landlock");

Deno.test("the table of attempts says what each mode and back end stops", { ignore }, async () => {
  const rows = [["Attempt"], ["---"], ...ATTEMPT_NAMES.map((name) => [name])];
  for (const [title, sandbox_backend, flags] of COLUMNS) {
    await using site = await target();
    site.project.configure({ sandbox_backend });
    const found = await working((script) =>
      site.project.run(["sandbox", ...flags.split(" ").filter(Boolean), "--", "sh", "-c", script])
    );
    const cells = ATTEMPT_NAMES.map((name) => !found ? "not run" : found.includes(name) ? "works" : "**stopped**");
    [title, "---", ...cells].forEach((cell, at) => rows[at].push(cell));
  }
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  const padded = rows.map((row) => row.map((cell, at) => cell.padEnd(widths[at], cell === "---" ? "-" : " ")));
  const table = padded.map((row) => `| ${row.join(" | ")} |\n`).join("");
  if (Deno.env.get("WRITE_DOCS")) Deno.writeTextFileSync(PAGE, Deno.readTextFileSync(PAGE).replace(TABLE, table));
  assert.equal(Deno.readTextFileSync(PAGE).match(TABLE)?.[0], table);
});
