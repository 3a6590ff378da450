import { skipUnless } from "./needs.ts";
import { Project } from "./project.ts";

/** A project lies in the temporary folder, so this is what makes its parent lie outside the sandbox. */
export const NO_TEMPORARY = { exclude_slash_tmp: true, exclude_tmpdir_env_var: true };

/** Whether a back end is of no use on this machine, as hanzo's own probe finds. */
export async function lacksBackend(suite: string, backend = "auto") {
  using project = new Project();
  project.configure({ sandbox_backend: backend });
  const { data } = await project.json(["doctor"]);
  return skipUnless(data.sandbox.backend !== null, suite, `a sandbox: ${JSON.stringify(data.sandbox.rejected)}`);
}
