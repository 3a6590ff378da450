import type * as lsp from "vscode-languageserver-protocol";
import type { Inquiry } from "./inquiry.ts";
import { coveredBy, type Covers, inSourceOrder } from "./locations.ts";
import { rangeAt, uriOf } from "./positions.ts";
import type { Subject } from "./subject.ts";
import { type Survey, survey } from "./survey.ts";
import { reportedReferences, type Spot } from "./target.ts";

/** The server's references, with those that a search of the workspace adds. `found.uses` has what it still lacks. */
export async function allReferences(
  inquiry: Inquiry,
  spot: Spot,
  subject: Subject,
): Promise<{ locations: lsp.Location[]; found: Survey }> {
  await inquiry.widen(spot.word);
  let reported = await reportedReferences(inquiry, spot);
  const found = await survey(inquiry, subject, coveredBy(reported));
  // Judging has shown the server more files.
  if (found.uses.length || found.unjudged.length || subject.bridged) {
    reported = await reportedReferences(inquiry, spot);
    dropCovered(found, coveredBy(reported));
  }
  const added = found.uses.map(({ path, lines, offset }) => (
    { uri: uriOf(path), range: rangeAt(lines, offset, offset + spot.word.length) }
  ));
  return { locations: [...reported, ...added].sort(inSourceOrder), found };
}

export function dropCovered(found: Survey, covers: Covers): void {
  found.total -= found.mentions.length;
  for (const list of ["uses", "unjudged", "mentions"] as const) {
    found[list] = found[list].filter(({ path, lines, offset }) => !covers(path, lines, offset));
  }
  found.total += found.mentions.length;
}
