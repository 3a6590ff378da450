import * as z from "zod";
import { defineTool, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { type AnnotatedThought, Chain, fields, type Thought } from "./chain.ts";

const MAIN = "main";

const input = z.strictObject({
  thought: fields.text.optional().describe("The thought to record."),
  revises: fields.number.optional().describe("The number of an earlier thought that this one corrects."),
  branch_from: fields.number.optional().describe("Start a new branch after the thought with this number."),
  branch: fields.branch.optional().describe("The branch to continue or start. The default is the latest thought's."),
  chain: fields.chain,
  read: z.boolean().optional().describe("Return the chain, with its revisions and critiques."),
  limit: z.int().min(1).max(1000).default(50).describe("With read: how many of the latest thoughts."),
  before: fields.number.optional().describe("With read: only thoughts before this number."),
  clear: z.boolean().optional().describe("Delete the chain first."),
});

type Input = z.output<typeof input>;

/** The `think` tool: write down one step of your reasoning in a numbered chain, or read the chain back. */
export const ThinkTool = defineTool({
  name: "think",
  description: "Write down one step of your reasoning in a numbered chain, or read the chain back. " +
    "A thought can revise an earlier one or branch from it. This is a notebook kept for the workspace: " +
    "it stores your text and returns its number, and does not check or add to it.",
  effect: "write",
  title: "Record thought",
  keywords: "reason, step by step, scratchpad, brainstorm, work through, thinking, thought, reflect, ponder, " +
    "analyze, hypothesis, consider, figure out",
  input,
  cli: {
    positionals: ["thought"],
    examples: ["hanzo reasoning think 'The cache key omits the locale'", "hanzo reasoning think --read"],
  },
  access: () => ({}),
  call(context, given) {
    const { thought, read, clear } = given;
    if (thought === undefined && (!(read || clear) || given.revises || given.branch_from || given.branch)) {
      throw new ToolError("invalid_input", "Give thought to record one, or read alone to see the chain.");
    }
    return Chain.with(context, given.chain, (chain) => {
      if (clear) chain.clear();
      const added = thought === undefined ? undefined : append(chain, thought, given);
      const page = read ? readBack(chain, given) : undefined;
      const lines = [
        clear && `Cleared the chain "${chain.name}".`,
        added && `Recorded thought ${added.number} on branch ${added.branch} of the chain "${chain.name}".`,
        page?.text,
      ];
      return { text: lines.filter(Boolean).join("\n"), data: { chain: chain.name, ...added, ...page?.data } };
    });
  },
});

function append(chain: Chain, thought: string, { revises, branch_from, branch: named }: Input): Thought {
  const revised = revises === undefined ? undefined : chain.thought(revises);
  const fork = branch_from === undefined ? undefined : chain.thought(branch_from);
  const latest = chain.latest();
  const branch = named ?? (fork ? `branch-${latest!.number + 1}` : (revised ?? latest)?.branch ?? MAIN);
  const tip = chain.latest(branch);
  if (fork && tip) {
    const message = `The branch "${branch}" exists. Leave out branch_from to continue it, or choose another name.`;
    throw new ToolError("already_exists", message);
  }
  return chain.append({ branch, parent: (fork ?? tip ?? latest)?.number ?? null, revises: revises ?? null, thought });
}

function readBack(chain: Chain, { limit, before }: Input): ToolResult {
  const thoughts = chain.page(limit, before);
  const critiques = chain.critiques(null);
  const chains = chain.siblings();
  const others = chains.filter((name) => name !== chain.name);
  const truncated = thoughts[0]?.number > 1;
  const lines = [
    truncated && `[Earlier thoughts: use before ${thoughts[0].number}.]`,
    ...critiques.map((analysis) => `Critique: ${analysis}`),
    ...thoughts.length ? thoughts.map(describe) : [`The chain "${chain.name}" has no thoughts.`],
    others.length && `Other chains: ${others.slice(0, 50).join(", ")}`,
  ];
  return { text: lines.filter(Boolean).join("\n"), data: { thoughts, critiques, chains, truncated } };
}

function describe({ number, branch, parent, revises, revised_by, thought, critiques }: AnnotatedThought): string {
  const notes = [
    branch !== MAIN && `branch ${branch}`,
    parent !== null && (branch !== MAIN || parent !== number - 1) && `after ${parent}`,
    revises && `revises ${revises}`,
    revised_by.length && `revised by ${revised_by.join(", ")}`,
  ].filter(Boolean);
  const heading = notes.length ? `${number}. (${notes.join("; ")})` : `${number}.`;
  return [`${heading} ${thought}`, ...critiques.map((it) => `Critique: ${it}`)].join("\n").replaceAll("\n", "\n   ");
}
