/** How many more files this process can open, counting up to `wanted`. It tries, since Deno does not tell the limit. */
export function spareDescriptors(wanted: number): number {
  using opened = new DisposableStack();
  let count = 0;
  try {
    for (; count < wanted; count++) opened.use(Deno.openSync("/dev/null"));
  } catch (error) {
    if (!/\(os error 2[34]\)/.test((error as Error).message)) return wanted;
  }
  return count;
}
