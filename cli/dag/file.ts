import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { coerce } from "../../core/base/coerce.ts";
import { ToolError } from "../../core/base/error.ts";
import { explainIssues } from "../../core/base/explain_issues.ts";
import { parseJsonc, placeIn } from "../../core/base/jsonc.ts";
import type { Data, Failure } from "../../core/base/result.ts";
import type { Runtime } from "../../core/call/runtime.ts";
import { dagInput } from "../../tools/dag/schema.ts";
import type { Parsed } from "../../tools/dag/yaml.ts";
import { cliInput } from "../typed_input.ts";

export async function readDagFile(path: string): Promise<DagFile> {
  const name = path === "-" ? "stdin" : path;
  const text = (await cliInput.readText(path)).replace(/\r\n?/g, "\n");
  const isJson = /\.jsonc?$/i.test(path) || (!/\.ya?ml$/i.test(path) && /^\s*[[{/]/.test(text));
  const parsed = isJson ? parseJson(text, name) : (await import("../../tools/dag/yaml.ts")).parseYaml(text, name);
  if (typeof parsed.value === "object" && parsed.value !== null) return new DagFile(name, text, parsed);
  throw new ToolError("invalid_input", `${name}:1: expected a list of steps, or an object with "commands".`);
}

function parseJson(text: string, name: string): Parsed {
  return {
    value: parseJsonc(text, name),
    offsetOf: (path) => findNodeAtLocation(parseTree(text)!, path as (string | number)[])?.offset,
  };
}

/** A graph as a person wrote it: the `commands` list, or the tool's whole input. */
class DagFile {
  constructor(readonly name: string, readonly text: string, readonly parsed: Parsed) {}

  /** The tool's input. Flags win over the file. */
  withFlags(typed: Data): Data {
    const { value } = this.parsed;
    // Keys that start with `x-` are a place for YAML anchors.
    const entries = Object.entries(Array.isArray(value) ? { commands: value } : value as Data);
    const own = Object.fromEntries(entries.filter(([key]) => key !== "$schema" && !key.startsWith("x-")));
    if (own.env === undefined || typed.env === undefined) return { ...own, ...typed };
    return { ...own, ...typed, env: { ...own.env as Data, ...coerce(typed.env, { type: "object" }) as Data } };
  }

  /** The same failure, with the line of each mistake. */
  async locate(outcome: Failure, input: Data, { tools }: Runtime): Promise<Failure> {
    const { code, message } = outcome.error;
    const { inputSchema } = await tools.declaration("dag");
    const path = outcome.data?.path as PropertyKey[] | undefined;
    const problems = path
      ? [{ path, text: message }]
      : code === "invalid_input" && await explainIssues(dagInput, coerce(input, inputSchema), inputSchema);
    if (!problems || problems.length === 0) return outcome;
    return { ...outcome, error: { code, message: problems.map((it) => this.#place(it.path) + it.text).join("\n") } };
  }

  /** `FILE:LINE:COLUMN: ` for the path or the nearest thing that holds it. `undefined` if a flag gave it. */
  #place(path: PropertyKey[]): string {
    const { value, offsetOf } = this.parsed;
    const isList = Array.isArray(value);
    if (isList && path[0] !== "commands") return "";
    for (let length = path.length; length > 0; length--) {
      const offset = offsetOf(path.slice(isList ? 1 : 0, length));
      if (offset !== undefined) return `${placeIn(this.name, this.text, offset)}: `;
    }
    return path[0] === "commands" ? `${this.name}:1: ` : "";
  }
}
