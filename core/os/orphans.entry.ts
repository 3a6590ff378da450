// Run by the watchdog once hanzo has died, with the id of the last command that it told of, and the groups that it left.
import { stopTree } from "./child.ts";
import { groupsWithVariable } from "./process_tree.ts";
import { entryArguments } from "./self.ts";
import { COMMAND_VARIABLE } from "./watchdog.ts";

const [latest, ...told] = entryArguments();
const [watchdog, count] = latest.split("-");
const isLater = ([id, number]: string[]): boolean => id === watchdog && Number(number) > Number(count);
const untold = groupsWithVariable(COMMAND_VARIABLE, (value) => isLater(value.split("-")));
Promise.all([...told.map(Number), ...untold].map((group) => stopTree(group))).then(() => Deno.exit(0));
