import { LONGEST_TIMER_MS } from "../../../core/kit/tool.ts";

/** Calls back after a while, unless disposed of first. 0 or `undefined` means never. */
export function afterSeconds(seconds: number | undefined, callback: () => void): Disposable {
  const timer = seconds && seconds * 1000 <= LONGEST_TIMER_MS ? setTimeout(callback, seconds * 1000) : undefined;
  return { [Symbol.dispose]: () => timer && clearTimeout(timer) };
}
