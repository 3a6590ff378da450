// Runs every `*.bench.ts` here, or those named, one after another. A miss is printed, and is no failure.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

const names = readdirSync(import.meta.dirname!).filter((name) => name.endsWith(".bench.ts")).sort()
  .map((name) => name.replace(".bench.ts", ""));
const unknown = Deno.args.filter((name) => !names.includes(name));
if (unknown.length) throw new Error(`No benchmark named ${unknown}. There are: ${names.join(", ")}.`);

console.log(`${cpus().length} × ${cpus()[0].model}, ${Deno.build.target}, load ${Deno.loadavg()[0]}`);
for (const name of Deno.args.length ? Deno.args : names) {
  console.log(`\n## ${name}`);
  // A process each, so that one benchmark's heap does not slow the next one's spawns.
  const args = ["run", "-A", "--quiet", `${import.meta.dirname}/${name}.bench.ts`];
  const { success } = await new Deno.Command(Deno.execPath(), { args }).spawn().status;
  if (!success) Deno.exitCode = 1;
}
