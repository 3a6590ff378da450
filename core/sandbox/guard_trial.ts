import { messageOf } from "../base/error.ts";
import type { Scope } from "../policy/scope.ts";
import type { Plan } from "./plan.ts";
import { NOTHING, probeBackends, runTrial } from "./probe.ts";

/** Whether this machine can enforce the guard. If not, `problem` says which part fails and `remedy` what to install. */
export type GuardTrial = { enforced: true } | { enforced: false; problem: string; remedy: string };

export const INSTALL_BUBBLEWRAP = "Install bubblewrap (apt install bubblewrap, or dnf install bubblewrap), " +
  "and let it make user namespaces.";

/** Has a confined command try to read a hidden file and to change a protected one. It never throws. */
export async function tryGuard(scope: Scope): Promise<GuardTrial> {
  const remedy = Deno.build.os === "linux" ? INSTALL_BUBBLEWRAP : "Run hanzo outside any other sandbox.";
  try {
    const problem = await whatFails(scope);
    return problem ? { enforced: false, problem, remedy } : { enforced: true };
  } catch (error) {
    return { enforced: false, problem: `The trial could not run: ${messageOf(error)}`, remedy };
  }
}

async function whatFails(scope: Scope): Promise<string | undefined> {
  const { backend, rejected } = await probeBackends(scope);
  const others = Object.entries(rejected).map(([name, why]) => ` Not ${name}: ${why}.`).join("");
  if (!backend) return `No sandbox works here.${others}`;
  if (!backend.protectsInsideRoots) {
    return `${backend.name} can neither hide files nor protect hooks and config inside a writable folder.${others}`;
  }
  const folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "hanzo-probe-" }));
  try {
    for (const name of ["secret", "hook"]) Deno.writeTextFileSync(`${folder}/${name}`, "kept\n");
    const plan: Plan = {
      ...NOTHING,
      writable: [folder],
      readOnly: [`${folder}/hook`],
      unreadable: [`${folder}/secret`],
    };
    const said = await runTrial(backend, plan, 'cd "$0"; cat secret; (echo x >hook); echo ran', folder);
    if (said !== "ran") return `${backend.name} did not hide a file.`;
    if (Deno.readTextFileSync(`${folder}/hook`) !== "kept\n") return `${backend.name} did not protect a file.`;
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
