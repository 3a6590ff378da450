import type { RunData } from "./view.ts";

/** A dry run's plan as a Mermaid flowchart. */
export function mermaidOf({ nodes }: RunData): string {
  // An id may be a word of Mermaid's own, such as `end`, so nodes are numbered and ids are only labels.
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index + 1}`]));
  const text = (label: string): string => label.replace(/["#&<>`]/g, (character) => `#${character.charCodeAt(0)};`);
  return [
    "flowchart TD",
    ...nodes.map(({ id, label }) => `  ${names.get(id)}["${text(label!)}"]`),
    ...nodes.flatMap(({ id, after }) => after!.map((before) => `  ${names.get(before)} --> ${names.get(id)}`)),
  ].join("\n");
}
