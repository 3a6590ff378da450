import * as z from "zod";

export const writeInput = {
  preview: z.boolean().optional().describe("Return the diff, and write nothing."),
  allow_syntax_errors: z.boolean().optional().describe("Write even what the parser rejects."),
};

export const OVERRULE = "If the code is right and the parser is not, set allow_syntax_errors.";
