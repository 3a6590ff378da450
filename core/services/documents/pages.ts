import { ToolError } from "../../base/error.ts";

/** The pages that `3`, `2-5,9` or `12-` names, in order. A range may end past the last page. */
export function parsePages(ranges: string, total: number, name: string): number[] {
  const pages = new Set<number>();
  for (const range of ranges.split(",")) {
    const [, from, dash, to] = /^(\d+)\s*(?:([-–])\s*(\d*))?$/.exec(range.trim()) ?? [];
    const [first, last] = [Number(from), to ? Number(to) : dash ? Infinity : Number(from)];
    if (!(first >= 1 && last >= first)) {
      throw new ToolError("invalid_input", `pages must be like 3, 2-5,9 or 12-, and not ${JSON.stringify(ranges)}.`);
    }
    if (first > total) throw new ToolError("offset_out_of_range", `${name} ends at page ${total}, before ${first}.`);
    for (let page = first; page <= Math.min(last, total); page++) pages.add(page);
  }
  return [...pages].sort((a, b) => a - b);
}

/** Pages in order, as `parsePages` takes them. */
export function formatPages(pages: readonly number[]): string {
  return pages.map((page, index) => {
    const [follows, leads] = [pages[index - 1] === page - 1, pages[index + 1] === page + 1];
    return !follows ? `,${page}` : leads ? "" : `-${page}`;
  }).join("").slice(1);
}
