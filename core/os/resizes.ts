/** Calls back when the terminal changes size, until disposed of. A child in a session of its own is not told. */
export function followResizes(resized: () => void): Disposable {
  Deno.addSignalListener("SIGWINCH", resized);
  return { [Symbol.dispose]: () => Deno.removeSignalListener("SIGWINCH", resized) };
}
