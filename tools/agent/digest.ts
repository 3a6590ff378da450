/** The same for values that differ only in the order of their fields. */
export async function digestOf(value: object): Promise<string> {
  const sorted = (_key: string, it: unknown): unknown =>
    it?.constructor === Object ? Object.fromEntries(Object.entries(it).sort(([a], [b]) => a < b ? -1 : 1)) : it;
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(value, sorted))))
    .toHex();
}
