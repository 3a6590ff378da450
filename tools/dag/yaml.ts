import {
  type Document,
  isAlias,
  isCollection,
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
import { placeIn } from "../../core/kit/input.ts";
import { messageOf, ToolError } from "../../core/kit/tool.ts";

export interface Parsed {
  value: unknown;
  /** Where the value at this path starts in the text, if it is there. */
  offsetOf(path: PropertyKey[]): number | undefined;
}

type Fail = (offset: number, problem: string) => never;

/** The keys whose values are not text. */
const TYPED = new Set(
  "parallel jobs keep_going dry_run timeout deadline background pty detach retries allow_failure ready port".split(" ")
    .concat("interactive", "force", "why"),
);
const STEP_LISTS = new Set(["commands", "parallel", "serial"]);
const QUOTING = 'A command with ": ", or that starts with punctuation, needs quotes.';
/** How many values aliases may add to those that are written out. */
const MAX_ALIASED_VALUES = 1_000_000;
const MAX_DEPTH = 400;

/** Reads a graph or a task file. */
export function parseYaml(text: string, name: string): Parsed {
  const document = parseDocument(text, { merge: true, prettyErrors: false, uniqueKeys: false });
  const fail: Fail = (offset, problem) => {
    throw new ToolError("invalid_input", `${placeIn(name, text, offset)}: ${problem}`);
  };
  for (const { pos, message, code } of [...document.errors, ...document.warnings]) {
    const problem = code === "MULTIPLE_DOCS" ? "it holds more than one document" : message;
    fail(pos[0], `not valid YAML: ${problem}. ${code === "TAB_AS_INDENT" ? "Use spaces." : QUOTING}`);
  }
  visit(document, {
    Collection(key, collection, ancestors) {
      const repeated = isMap(collection) && repeatedKey(collection);
      if (repeated) fail(repeated.range![0], `not valid YAML: Map keys must be unique. ${QUOTING}`);
      const holder = keysAbove(ancestors);
      const isStep = typeof key === "number" && !holder.includes("input") &&
        (holder.length === 0 || STEP_LISTS.has(holder.at(-1)!));
      if (!isStep || !isMisreadCommand(collection)) return;
      fail(collection.range![0], `YAML does not read this step as a command. ${QUOTING}`);
    },
    Scalar(key, scalar, ancestors) {
      // YAML would drop the `!` of `! grep …`, and turn the step into its opposite.
      if (scalar.tag === "!") fail(scalar.range![0], "text that starts with ! needs quotes.");
      const keys = keysAbove(ancestors);
      const inEnv = keys.at(-2) === "env";
      if (key === "key" || typeof scalar.value === "string" || keys.includes("input")) return;
      if (!inEnv && (scalar.value === null || (key === "value" && TYPED.has(keys.at(-1)!)))) return;
      // `true` is a command and `1.10` is a version, so they stay as they were written.
      scalar.value = scalar.source;
    },
  });
  expandAliases(document, fail);
  const offsetOf = (path: PropertyKey[]): number | undefined => {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return isNode(node) ? (node as Node).range?.[0] : undefined;
  };
  try {
    return { value: JSON.parse(JSON.stringify(document.toJS())), offsetOf };
  } catch (error) {
    return fail(0, `not valid YAML: ${messageOf(error).split("\n")[0]}`);
  }
}

/** The library would compare each key with every other. */
function repeatedKey({ items }: YAMLMap): Node | undefined {
  const seen = new Set<unknown>();
  return items.map(({ key }) => key).filter(isScalar).find(({ value }) => seen.size === seen.add(value).size);
}

/** A task's name is the user's own word, and says nothing of what is below it. */
function keysAbove(ancestors: readonly unknown[]): string[] {
  const keys = ancestors.filter(isPair).map((pair) => String(pair.key));
  return keys[0] === "tasks" && keys.length > 1 ? keys.with(1, "") : keys;
}

/** Puts each anchored node in the place of its aliases. The library would search the document for every one. */
function expandAliases(document: Document, fail: Fail): void {
  const anchors = new Map<string, Node>();
  /** How many values an anchored node holds. One that is still being read has no entry. */
  const sizes = new Map<Node, number>();
  let [values, aliased] = [0, 0];
  const expand = (node: unknown, depth: number): unknown => {
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) fail(node.range![0], `no anchor is named ${node.source}. A glob needs quotes.`);
      if (!sizes.has(target)) fail(node.range![0], `the alias ${node.source} is inside its own anchor.`);
      values += sizes.get(target)!;
      if ((aliased += sizes.get(target)!) <= MAX_ALIASED_VALUES) return target;
      fail(node.range![0], `its aliases cannot be expanded: they stand for over ${MAX_ALIASED_VALUES} values.`);
    }
    if (isPair(node)) [node.key, node.value] = [expand(node.key, depth), expand(node.value, depth)];
    if (!isScalar(node) && !isCollection(node)) return node;
    if (depth > MAX_DEPTH) fail(node.range![0], `values may nest at most ${MAX_DEPTH} deep.`);
    const before = values;
    // A long text counts as many values.
    values += 1 + (isScalar(node) ? (node.source?.length ?? 0) >> 6 : 0);
    if (node.anchor) anchors.set(node.anchor, node);
    if (isCollection(node)) node.items = node.items.map((item) => expand(item, depth + 1));
    if (node.anchor) sizes.set(node, values - before);
    return node;
  };
  expand(document.contents, 0);
}

/** To YAML, `[ -f x ]` is a list of the command `-f x`, and `echo done: ok` and `{ a & b }` are maps. */
function isMisreadCommand(step: YAMLMap | YAMLSeq): boolean {
  if (step.items.length !== 1) return false;
  const [only] = step.items;
  if (!isSeq(step)) return isPair(only) && /\s/.test(String(only.key));
  // The shell's `[` has a space after it.
  return step.flow === true && isScalar(only) && only.type === "PLAIN" && only.range![0] > step.range![0] + 1;
}
