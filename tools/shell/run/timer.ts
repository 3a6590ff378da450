/** `setTimeout` fires at once for anything longer, which is over 24 days. */
const LONGEST_MS = 2 ** 31 - 1;

/** Calls back after a while, unless disposed of first. 0 or nothing means never. */
export function afterSeconds(seconds: number | undefined, callback: () => void): Disposable {
  const timer = seconds && seconds * 1000 <= LONGEST_MS ? setTimeout(callback, seconds * 1000) : undefined;
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
