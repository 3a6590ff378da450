import * as z from "zod";

const MAX_CONTENT_LENGTH = 100_000;
export const EXPORT_VERSION = 1;

export const scopeInput = z.enum(["session", "project", "global"]);
export const idInput = z.string().regex(/^[\w-]{1,64}$/, "is not a memory's id");
export const contentInput = z.string().max(MAX_CONTENT_LENGTH).regex(/\S/, "must not be blank")
  .refine((text) => !text.includes("\0") && text.isWellFormed(), "must be text, without a NUL or half a character");
export const tagsInput = z.array(z.string().trim().min(1).max(100)).max(100);

/** What narrows a recall, a list or an export. */
export const filterInputs = {
  scope: scopeInput.optional().describe("Only this scope. All three by default."),
  tags: tagsInput.optional().describe("Only memories that have all these tags."),
};

export type MemoryScope = z.output<typeof scopeInput>;

export interface Memory {
  id: string;
  content: string;
  tags: string[];
  scope: MemoryScope;
  /** ISO 8601, in UTC. */
  created_at: string;
  updated_at: string;
}

export function newMemory(content: string, tags: string[], scope: MemoryScope): Memory {
  const now = new Date().toISOString();
  const id = `m${crypto.getRandomValues(new Uint8Array(6)).toHex()}`;
  return { id, content, tags: [...new Set(tags)], scope, created_at: now, updated_at: now };
}

export function describe({ id, scope, updated_at, tags, content }: Memory): string {
  const facts = [scope, updated_at.slice(0, 10), ...tags.map((tag) => `#${tag}`)].join(" ");
  return `${id} (${facts}) ${content.trimEnd().replaceAll("\n", "\n  ")}`;
}
