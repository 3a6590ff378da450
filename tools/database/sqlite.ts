import { entryCommand } from "../../core/kit/processes.ts";
import { Pace, passedOn, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Answer, Request } from "./results.ts";
import type { Target } from "./target.ts";

const MAX_REPLY_BYTES = 500_000_000;
const TERMINATED = 143;

/** Runs in a child process, because nothing short of killing one stops a running SQLite statement. */
export async function runSqlite(context: ToolContext, { location }: Target, request: Request): Promise<Answer> {
  const reading = request.mode === "read";
  const path = location === ":memory:" ? location : context.files.resolve(location, reading ? "read" : "write");
  if (path !== ":memory:" && (reading || context.files.stat(path))) context.files.open(location).close();
  const { program, args, ...environment } = entryCommand("tools/database/sqlite.entry.ts");
  // The limit on processor time ends the child even if hanzo is killed first.
  const { seconds } = context.call.deadline;
  const limit = seconds === null ? "" : `ulimit -t ${Math.ceil(seconds) + 10} 2>/dev/null; `;
  const { exitCode, stdout, stderr } = await context.processes.run({
    ...environment,
    program: "/bin/sh",
    args: ["-c", `${limit}exec "$@"`, "sh", program, ...args],
    trusted: true,
    commits: !reading,
    input: JSON.stringify({ path, request }),
    maxBytes: MAX_REPLY_BYTES,
  });
  if (exitCode !== 0) {
    // SIGTERM is held off during the commit, so only another signal can have cut that short.
    if (!reading && exitCode !== TERMINATED) context.commits.markInDoubt();
    throw new ToolError("database_error", `SQLite ended with code ${exitCode}. ${stderr.slice(-1000)}`);
  }
  const lines = linesOf(stdout);
  const { error, answer } = JSON.parse(lines.next().value!);
  if (error) throw passedOn(error);
  if (!reading) context.commits.mark();
  await new Pace(reading ? context.signal : undefined).map(lines, (line) => {
    const [index, rows] = JSON.parse(line);
    answer.sets[index].rows.push(...rows);
  });
  return answer;
}

function* linesOf(bytes: Uint8Array): Generator<string, undefined> {
  const decoder = new TextDecoder();
  for (let start = 0, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) {
    yield decoder.decode(bytes.subarray(start, end));
  }
}
