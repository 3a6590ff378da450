const STYLES: Record<string, string> = { "+": "32", "-": "31", "@": "36" };
const BOLD = "1";

/** Colours the unified diff that a text ends with. */
export function withColouredDiff(text: string, diff: string): string {
  const start = text.lastIndexOf(diff.replace(/\n$/, ""));
  if (start === -1) return text;
  const end = start + diff.replace(/\n$/, "").length;
  // Inside a hunk, `--- a` is a removed line, so the heading's counts tell where the next file starts.
  let left = 0;
  const lines = text.slice(start, end).split("\n").map((line) => {
    const style = left > 0 || /^(@@|\\)/.test(line) ? STYLES[line[0]] : BOLD;
    const counts = left > 0 ? null : /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (counts) left = Number(counts[1] ?? 1) + Number(counts[2] ?? 1);
    else if (left > 0) left -= line[0] === " " ? 2 : Number(line[0] !== "\\");
    return style ? `\x1b[${style}m${line}\x1b[0m` : line;
  });
  return text.slice(0, start) + lines.join("\n") + text.slice(end);
}
