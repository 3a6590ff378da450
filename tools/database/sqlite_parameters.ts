import { ToolError } from "../../core/kit/tool.ts";
import { toBound } from "./results.ts";

type Bound = string | number | bigint | null | Uint8Array;

/** Text in which a placeholder means nothing, or else a placeholder. */
const TOKEN =
  /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[^]*?(?:\*\/|$)|[\w\x80-\uffff][\w$\x80-\uffff]*|(\?\d*|[:@$][\w$\x80-\uffff]+)/g;

/** The arguments that bind `params` in order. SQLite itself would take a missing one as NULL. */
export function bindingsFor(sql: string, params: unknown[]): [Record<string, Bound>, ...Bound[]] {
  const named = new Map<string, number>();
  let count = 0;
  for (const [, token] of sql.matchAll(TOKEN)) {
    if (!token || named.has(token)) continue;
    const position = /^[?$]\d+$/.test(token) ? Number(token.slice(1)) : count + 1;
    count = Math.max(count, position);
    if (!token.startsWith("?")) named.set(token, position - 1);
  }
  if (count !== params.length) {
    throw new ToolError("invalid_input", `The statement has ${count} parameters, but params has ${params.length}.`);
  }
  const values = params.map(toBound).map((it) =>
    typeof it === "boolean" || Number.isSafeInteger(it) ? BigInt(it as number) : it
  );
  const taken = new Set(named.values());
  return [
    Object.fromEntries([...named].map(([name, index]) => [name, values[index]])),
    ...values.filter((_, index) => !taken.has(index)),
  ];
}
