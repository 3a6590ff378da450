import {
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { messageOf, ToolError } from "../../core/base/error.ts";
import { placeIn } from "../../core/base/jsonc.ts";
import type { Parsed } from "./file.ts";

/** The keys whose values are not text. */
const TYPED = new Set(
  "parallel jobs keep_going dry_run timeout deadline background pty detach retries allow_failure ready port".split(" "),
);
const STEP_LISTS = new Set(["commands", "parallel", "serial"]);
const QUOTING = 'A command with ": ", or that starts with punctuation, needs quotes.';
const MAX_ALIASES = 10_000;

export function parseYaml(text: string, name: string): Parsed {
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const fail = (offset: number, problem: string): never => {
    throw new ToolError("invalid_input", `${placeIn(name, text, offset)}: ${problem}`);
  };
  for (const { pos, message, code } of [...document.errors, ...document.warnings]) {
    const problem = code === "MULTIPLE_DOCS" ? "it holds more than one document" : message;
    fail(pos[0], `not valid YAML: ${problem}. ${QUOTING}`);
  }
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) fail(alias.range![0], `no anchor is named ${alias.source}. A glob needs quotes.`);
    },
    Collection(key, collection, ancestors) {
      const holder = ancestors.filter(isPair).map((pair) => String(pair.key));
      const isStep = typeof key === "number" && !holder.includes("input") &&
        (holder.length === 0 || STEP_LISTS.has(holder.at(-1)!));
      if (!isStep || !isMisreadCommand(collection)) return;
      fail(collection.range![0], `YAML does not read this step as a command. ${QUOTING}`);
    },
    Scalar(key, scalar, ancestors) {
      // YAML would drop the `!` of `! grep …`, and turn the step into its opposite.
      if (scalar.tag === "!") fail(scalar.range![0], "text that starts with ! needs quotes.");
      const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
      const inEnv = keys.at(-2) === "env";
      if (key === "key" || typeof scalar.value === "string" || keys.includes("input")) return;
      if (!inEnv && (scalar.value === null || (key === "value" && TYPED.has(keys.at(-1)!)))) return;
      // `true` is a command and `1.10` is a version, so they stay as they were written.
      scalar.value = scalar.source;
    },
  });
  const offsetOf = (path: PropertyKey[]): number | undefined => {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return isNode(node) ? (node as Node).range?.[0] : undefined;
  };
  try {
    return { value: JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIASES }))), offsetOf };
  } catch (error) {
    return fail(0, `its aliases cannot be expanded: ${messageOf(error).split("\n")[0]}`);
  }
}

/** To YAML, `[ -f x ]` is a list of the command `-f x`, and `echo done: ok` and `{ a & b }` are maps. */
function isMisreadCommand(step: YAMLMap | YAMLSeq): boolean {
  if (step.items.length !== 1) return false;
  const [only] = step.items;
  if (!isSeq(step)) return isPair(only) && /\s/.test(String(only.key));
  // The shell's `[` has a space after it.
  return step.flow === true && isScalar(only) && only.type === "PLAIN" && only.range![0] > step.range![0] + 1;
}
