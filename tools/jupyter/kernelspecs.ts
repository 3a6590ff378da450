import { basename, delimiter, dirname } from "node:path";
import * as z from "zod";
import { findProgram } from "../../core/kit/processes.ts";
import { StateFolder, statIfPresent, userEnvironment } from "../../core/kit/system.ts";
import { messageOf, type Scope, type ToolContext, ToolError } from "../../core/kit/tool.ts";

export const DEFAULT_KERNEL = "python3";

const specSchema = z.object({
  argv: z.array(z.string()).min(1),
  display_name: z.string().optional(),
  language: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  interrupt_mode: z.string().optional(),
});

export interface Kernelspec extends z.output<typeof specSchema> {
  name: string;
  folder: string;
  /** Why it cannot be started. */
  problem?: string;
}

/** Jupyter's data folders, the first of which wins, with the project's own environment ahead of the user's. */
function dataFolders({ workspace }: Scope): string[] {
  const { JUPYTER_PATH = "", JUPYTER_DATA_DIR, XDG_DATA_HOME, HOME, VIRTUAL_ENV, CONDA_PREFIX } = userEnvironment();
  const shared = (prefixes: (string | undefined)[]): string[] =>
    prefixes.filter(Boolean).map((it) => `${it}/share/jupyter`);
  const onPath = ["jupyter", "python3"].map((name) => findProgram(name, workspace)).map((it) =>
    it && dirname(dirname(it))
  );
  return [
    ...JUPYTER_PATH.split(delimiter).filter(Boolean),
    ...shared([VIRTUAL_ENV, `${workspace}/.venv`, `${workspace}/venv`, CONDA_PREFIX]),
    ...JUPYTER_DATA_DIR
      ? [JUPYTER_DATA_DIR]
      : [`${XDG_DATA_HOME || `${HOME}/.local/share`}/jupyter`, `${HOME}/Library/Jupyter`],
    ...shared([...onPath, "/usr/local", "/usr"]),
  ];
}

export function findKernelspecs(scope: Scope): Kernelspec[] {
  const found = new Map<string, Kernelspec>();
  for (const data of dataFolders(scope)) {
    const kernels = new StateFolder(`${data}/kernels`);
    for (const entry of isReachable(kernels) ? kernels.list().sort() : []) {
      const name = entry.toLowerCase();
      const folder = kernels.folder(entry);
      if (!found.has(name) && folder.stat("kernel.json")?.isFile) {
        found.set(name, readSpec(name, folder, dirname(dirname(data))));
      }
    }
  }
  return [...found.values()];
}

function isReachable(folder: StateFolder): boolean {
  try {
    return folder.list().length > 0;
  } catch (error) {
    if (error instanceof Error && error.name === "PermissionDenied") return false;
    throw error;
  }
}

function readSpec(name: string, folder: StateFolder, prefix: string): Kernelspec {
  try {
    const spec = specSchema.parse(JSON.parse(new TextDecoder().decode(folder.read("kernel.json"))));
    // A bare "python" means the interpreter that the spec was installed with.
    const own = `${prefix}/bin/${spec.argv[0]}`;
    if (/^python[\d.]*$/.test(spec.argv[0]) && statIfPresent(own)) spec.argv[0] = own;
    return { ...spec, name, folder: folder.path };
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    return { name, folder: folder.path, argv: [], problem: `${folder.path}/kernel.json is not valid: ${reason}` };
  }
}

export async function requireKernelspec(context: ToolContext, name: string): Promise<Kernelspec> {
  const specs = findKernelspecs(context.scope);
  const spec = specs.find((it) => it.name === name.toLowerCase()) ??
    (name === DEFAULT_KERNEL ? await nativeKernel(context) : undefined);
  if (spec?.problem) throw new ToolError("unavailable", spec.problem);
  if (spec) return spec;
  const others = specs.length
    ? `Choose one of ${specs.map((it) => it.name).join(", ")} with kernel, or install it`
    : "Install one";
  throw new ToolError("unavailable", `There is no Jupyter kernel "${name}". ${others}: pip install ipykernel`);
}

/** Behind a shim such as pyenv's, only Python itself knows whether it has a kernel. */
async function nativeKernel({ processes }: ToolContext): Promise<Kernelspec | undefined> {
  const program = processes.find("python3");
  if (!program || (await processes.run({ program, args: ["-c", "import ipykernel"] })).exitCode !== 0) return undefined;
  const argv = [program, "-m", "ipykernel_launcher", "-f", "{connection_file}"];
  return { name: DEFAULT_KERNEL, folder: dirname(program), argv, display_name: basename(program), language: "python" };
}
