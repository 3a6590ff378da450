import * as z from "zod";
import { defineTool } from "../../core/kit/tool.ts";
import { Chain, fields } from "./chain.ts";

/** The `critic` tool: record your own critique of a thought that think stored. */
export const CriticTool = defineTool({
  name: "critic",
  description: "Record your own critique of a thought that think stored: a flaw, a risk or a missed case. " +
    "It appears beside that thought when the chain is read back. Nothing and nobody else reviews the work. " +
    "Returns the thought's number.",
  effect: "write",
  title: "Critique thought",
  keywords: "review, challenge, flaws, weakness, double-check, reasoning, criticize, criticism, " +
    "devil's advocate, objection, assumptions, sanity check, self-review",
  input: z.strictObject({
    analysis: fields.text.describe("The critique."),
    thought: fields.number.optional().describe("The number of the thought. The default is the latest."),
    chain: fields.chain,
  }),
  cli: { positionals: ["analysis"], stdin: "analysis", examples: ["hanzo reasoning critic 'Not true for empty keys'"] },
  access: () => ({}),
  call(context, { analysis, thought, chain: name }) {
    return Chain.with(context, name, (chain) => {
      const number = (thought === undefined ? chain.latest() : chain.thought(thought))?.number ?? null;
      chain.criticise(number, analysis);
      return {
        text: `Recorded a critique of ${number === null ? "" : `thought ${number} of `}the chain "${name}".`,
        data: { chain: name, thought: number, critiques: chain.critiques(number) },
      };
    });
  },
});
