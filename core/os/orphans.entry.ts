// Run by the watchdog once hanzo has died, with the id of the last command that it told of, and the groups that it left.
import { spawn, stopTree } from "./child.ts";
import { groupsWithVariable } from "./process_tree.ts";
import { entryArguments, entryCommand } from "./self.ts";
import { type CleanUp, COMMAND_VARIABLE } from "./watchdog.ts";

const [latest, ...words] = entryArguments();
const { told = [], cleanUps = [] } = Object.groupBy(words, (word) => word.startsWith("+") ? "cleanUps" : "told");
const [watchdog, count] = latest.split("-");
const isLater = ([id, number]: string[]): boolean => id === watchdog && Number(number) > Number(count);
const untold = groupsWithVariable(COMMAND_VARIABLE, (value) => isLater(value.split("-")));
Promise.all([...told.map(Number), ...untold].map((group) => stopTree(group))).then(() => {
  for (const word of cleanUps) {
    const [entry, ...given]: CleanUp = JSON.parse(new TextDecoder().decode(Uint8Array.fromHex(word.slice(1))));
    spawn({ ...entryCommand(entry, given), cwd: "/", stdin: "null", stdout: "null", stderr: "null" }).unref();
  }
  Deno.exit(0);
});
