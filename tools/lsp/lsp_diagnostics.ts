import * as z from "zod";
import { counted, defineTool, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { answer } from "./answer.ts";
import { Pool } from "./pool.ts";
import { describeProblem, diagnose, type Problem, problemOf, SEVERITIES } from "./problems.ts";
import { knownServers, serves } from "./servers.ts";

const MAX_FILES = 500;
/** Opening more at once only fills the server's memory. */
const BATCH = 50;

/** The `lsp_diagnostics` tool: find type errors and other problems in a source file or a folder, without a build. */
export const LspDiagnosticsTool = defineTool({
  name: "lsp_diagnostics",
  description: "Find type errors and other problems in a source file or a folder, without a build. " +
    "Returns its language server's errors and warnings, with their source lines.",
  effect: "read",
  title: "Check for errors",
  keywords: "type check, compile, lint, warnings, problems, broken, mistakes in code, type errors, " +
    "syntax errors, diagnostics, squiggles, typecheck, static analysis, issues, validate code, check code, " +
    "break",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    path: z.string().default(".").describe(
      `A file, or a folder of which the first ${MAX_FILES} source files are checked.`,
    ),
    severity: z.enum(SEVERITIES).default("warning").describe("The mildest kind to report."),
    limit: z.int().min(1).max(100_000).default(200).describe("The most problems to return, errors first."),
  }),
  cli: {
    positionals: ["path"],
    examples: ["hanzo lsp diagnostics src/cart.ts", "hanzo lsp diagnostics src --severity error"],
  },
  access: ({ path }) => ({ read: [path] }),
  async call(context, { path, severity, limit }) {
    const caveats = new Set<string>();
    const { problems, checked } = await check(context, await groupsToCheck(context, path, caveats), caveats);
    const rank = (name: Problem["severity"]): number => SEVERITIES.indexOf(name);
    const all = problems.filter((it) => rank(it.severity) <= rank(severity))
      .sort((a, b) => rank(a.severity) - rank(b.severity) || a.path.localeCompare(b.path) || a.line - b.line);
    const diagnostics = all.slice(0, limit);
    const truncated = all.length > limit;
    const errors = all.filter((it) => it.severity === "error").length;
    const where = `in ${counted(checked, "file")}`;
    const summary = all.length
      ? `Errors: ${errors}, others: ${all.length - errors}, ${where}.${
        truncated ? " Raise limit to see them all." : ""
      }`
      : `No problems found ${where}.`;
    const data = { diagnostics, errors, total: all.length, truncated, files_checked: checked };
    return answer([...diagnostics.map(describeProblem), summary], data, caveats);
  },
});

async function groupsToCheck(context: ToolContext, path: string, caveats: Set<string>): Promise<string[][]> {
  const { files } = context;
  if (!files.stat(path)?.isDirectory) {
    await files.readText(path);
    return [[files.resolve(path)]];
  }
  const servers = knownServers(context.settings);
  const found = (await files.find({ path, globs: ["!node_modules"] })).filter((it) =>
    servers.some((spec) => serves(spec, it))
  );
  const groups = Pool.of(context).group(context, found.slice(0, MAX_FILES));
  if (!groups.length) {
    throw new ToolError("no_source_files", `${path} holds no file that a known language server serves.`);
  }
  if (found.length > MAX_FILES) caveats.add(`Only the first ${MAX_FILES} of ${found.length} files were checked.`);
  return groups;
}

/** One missing server does not hide what the others find. */
async function check(
  context: ToolContext,
  groups: string[][],
  caveats: Set<string>,
): Promise<{ problems: Problem[]; checked: number }> {
  const problems: Problem[] = [];
  const missing: ToolError[] = [];
  let checked = 0;
  for (const paths of groups) {
    try {
      await Pool.of(context).inquire(context, paths[0], async (inquiry) => {
        for (let first = 0; first < paths.length; first += BATCH) {
          const documents = await inquiry.openAll(paths.slice(first, first + BATCH));
          const found = await diagnose(inquiry, documents, true);
          problems.push(...documents.flatMap((it, index) => found[index].map((one) => problemOf(inquiry, it, one))));
          checked += documents.length;
          inquiry.session.documents.trim();
        }
        for (const caveat of inquiry.caveats) caveats.add(caveat);
      });
    } catch (error) {
      if (!(error instanceof ToolError) || error.code !== "unavailable") throw error;
      missing.push(error);
      caveats.add(error.message);
    }
  }
  if (missing.length && missing.length === groups.length) throw missing[0];
  const unread = groups.flat().length - checked;
  if (unread && !missing.length) caveats.add(`${unread} of the files could not be read as text.`);
  return { problems, checked };
}
