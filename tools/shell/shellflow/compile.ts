import { ToolError } from "../../../core/kit/tool.ts";
import { type Flow, parseShellflow } from "./parse.ts";

/** A Shellflow tree as nested lists, each led by its type. */
export type Expression = string | [Flow["type"], ...Expression[]];

/** A step of the dag tool: a command, steps side by side, or steps in order. */
type CompiledStep = string | CompiledStep[] | { serial: CompiledStep[] };

interface Formats {
  /** Steps for the dag tool, where each runs in a shell of its own. */
  commands: CompiledStep[];
  sexp: Expression;
  ast: Flow;
  ascii: string;
}

const WRITERS: { [Format in keyof Formats]: (flow: Flow) => Formats[Format] } = {
  commands: (flow) => flow.type === "do" ? flow.steps.map(toStep) : [toStep(flow)],
  sexp: toExpression,
  ast: (flow) => flow,
  ascii: (flow) => toLines(flow).join("\n"),
};

/** Shellflow text in another form. `A ; { B & C } ; D` gives the commands `["A", ["B", "C"], "D"]`. */
export function compileShellflow<Format extends keyof Formats = "commands">(
  source: string,
  format: Format = "commands" as Format,
): Formats[Format] {
  if (Object.hasOwn(WRITERS, format)) return WRITERS[format](parseShellflow(source));
  throw new ToolError("invalid_input", `The format must be one of ${Object.keys(WRITERS).join(", ")}, not ${format}.`);
}

function toStep(flow: string | Flow): CompiledStep {
  if (typeof flow === "string") return flow;
  return flow.type === "all" ? flow.steps.map(toStep) : { serial: flow.steps.map(toStep) };
}

function toExpression(flow: string | Flow): Expression {
  return typeof flow === "string" ? flow : [flow.type, ...flow.steps.map(toExpression)];
}

function toLines(flow: string | Flow): string[] {
  if (typeof flow === "string") return [flow];
  const branches = flow.steps.flatMap((step, index) => {
    const [first, rest] = index === flow.steps.length - 1 ? ["└── ", "    "] : ["├── ", "│   "];
    return toLines(step).map((line, row) => (row === 0 ? first : rest) + line);
  });
  return [`[${flow.type}]`, ...branches];
}
