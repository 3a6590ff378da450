import { entryUrl } from "../core/os/assets.ts";
import { ENTRY_ARGUMENT, prepareCompiledForm, restoreHome } from "../core/os/self.ts";
import { runCli } from "./run.ts";

restoreHome();
prepareCompiledForm();
if (Deno.args[0] === ENTRY_ARGUMENT) import(entryUrl(Deno.args[1]));
// No top-level await: chunks that load later may import this one, and would wait for it for ever.
else runCli(Deno.args).then(Deno.exit);
