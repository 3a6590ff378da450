// The inputs that several file tools share.
import * as z from "zod";

export const paging = {
  limit: z.int().min(1).optional().describe("The most results."),
  offset: z.int().min(0).optional().describe("How many to skip."),
};

export const pattern = z.string().min(1).max(32_768).refine((text) => !text.includes("\0"), "must not hold a NUL");

export const includeIgnored = z.boolean().optional().describe("Gitignored files too.");

export const preview = z.boolean().optional().describe("Only show the diff.");

export const sha256 = z.string().regex(/^[\da-fA-F]{64}$/, "must be 64 hexadecimal digits");

export const transfer = z.strictObject({
  path: z.string().describe("A file or folder."),
  destination: z.string().describe("The new path, or a folder ending in /."),
  overwrite: z.boolean().optional().describe("Replace what is there."),
});
