import type { Pace } from "../../core/kit/tool.ts";

const WIDTHS = [64, 16, 8, 4, 1];
const BASE = 0x01000193;
const SLICE = 1 << 20;

/** Where each of many texts occurs, up to `most` times, in a pass for each of a few widths (Rabin and Karp's method). */
export async function findAll(text: string, parts: string[], most: number, pace: Pace): Promise<Map<string, number[]>> {
  const found = new Map(parts.filter(Boolean).map((part): [string, number[]] => [part, []]));
  for (const [width, group] of Map.groupBy(found.keys(), (part) => WIDTHS.find((it) => it <= part.length)!)) {
    const byHash = Map.groupBy(group, (part) => hashOf(part, width));
    const seen = new Uint8Array(1 << 16);
    for (const hash of byHash.keys()) seen[hash & 0xffff] = 1;
    for (let from = 0; from < text.length; from += SLICE) {
      scan(text.slice(from, from + SLICE + width - 1), width, seen, (at, hash) => {
        for (const part of byHash.get(hash) ?? []) {
          if (found.get(part)!.length < most && text.startsWith(part, from + at)) found.get(part)!.push(from + at);
        }
      });
      if (pace.due) await pace.rest();
    }
  }
  return found;
}

function hashOf(text: string, width: number): number {
  let hash = 0;
  for (let at = 0; at < width; at++) hash = Math.imul(hash, BASE) + text.charCodeAt(at) | 0;
  return hash;
}

function scan(text: string, width: number, seen: Uint8Array, onCandidate: (at: number, hash: number) => void): void {
  let power = 1;
  for (let count = 0; count < width; count++) power = Math.imul(power, BASE);
  let hash = 0;
  for (let end = 0; end < text.length; end++) {
    const leaving = end < width ? 0 : text.charCodeAt(end - width);
    hash = Math.imul(hash, BASE) + text.charCodeAt(end) - Math.imul(leaving, power) | 0;
    if (seen[hash & 0xffff] && end + 1 >= width) onCandidate(end + 1 - width, hash);
  }
}
