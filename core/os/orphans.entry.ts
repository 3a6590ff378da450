// Run by the watchdog once hanzo has died, with the process groups that it left.
import { stopTree } from "./child.ts";
import { entryArguments } from "./self.ts";

Promise.all(entryArguments().map((group) => stopTree(Number(group)))).then(() => Deno.exit(0));
