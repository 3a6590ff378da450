// Run by the watchdog once hanzo has died. The end of any guarded command takes away what the guard left in a project.
import { Children } from "../os/child.ts";
import { entryArguments } from "../os/self.ts";
import { createScope } from "../policy/scope.ts";
import { Processes } from "./processes.ts";

const scope = createScope({ ...JSON.parse(entryArguments()[0]), driver: "model" });
const children = new Children();
children.detach();
new Processes(scope, new AbortController().signal, children).run({ program: "/bin/sh", args: ["-c", ":"] })
  .then(() => Deno.exit(0));
