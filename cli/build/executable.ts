import { renameSync, rmSync } from "node:fs";
import { messageOf } from "../../core/base/error.ts";

export type Form = "compiled" | "packed";

export interface Makers {
  compile(path: string): Promise<void>;
  pack(path: string): Promise<void>;
  /** What the file failed at, or `undefined` if it works. */
  trial(path: string): Promise<string | undefined>;
  say(message: string): void;
}

/** Compiles, or else packs, unless one form is insisted on. Only a file that passed its trial replaces `output`. */
export async function writeExecutable(output: string, makers: Makers, insisted?: Form): Promise<Form> {
  const draft = `${output}.draft`;
  const problemWith = async (make: Makers["pack"]): Promise<string | undefined> => {
    rmSync(draft, { force: true });
    const problem = await make(draft).then(() => makers.trial(draft), messageOf);
    if (problem) rmSync(draft, { force: true });
    else renameSync(draft, output);
    return problem;
  };
  if (insisted !== "packed") {
    const problem = await problemWith(makers.compile);
    if (!problem) return "compiled";
    if (insisted) throw new Error(`The compiled form cannot be used: ${problem}`);
    makers.say(`Not using deno compile, since ${problem}. Packing the same bundle with Deno into one file instead.`);
  }
  const problem = await problemWith(makers.pack);
  if (problem) throw new Error(`The packed form cannot be used: ${problem}`);
  return "packed";
}
