import * as z from "zod";
import { defineTool, type ToolContext, ToolError, type ToolResult } from "../../core/kit/tool.ts";
import { Kernels } from "./kernels.ts";
import { findKernelspecs } from "./kernelspecs.ts";
import { readNotebook } from "./jobs.ts";

const INTERRUPT_MS = 20_000;

/** The `jupyter_kernel` tool. */
export const JupyterKernelTool = defineTool({
  name: "jupyter_kernel",
  description: "List the running and the installed Jupyter kernels, or interrupt, restart or shut down one. " +
    "An interrupt keeps its variables, and a restart clears them. Returns the lists, or the kernel's new state.",
  effect: "execute",
  title: "Manage kernels",
  keywords: "notebook, stuck, hung, reset, stop",
  stateful: true,
  input: z.strictObject({
    action: z.enum(["status", "interrupt", "restart", "shutdown"]).default("status").describe("What to do."),
    path: z.string().min(1).optional().describe("The notebook. Without it, the kernel that runs code on its own."),
    kernel: z.string().min(1).optional().describe("For restart: the kernelspec to change to."),
  }),
  cli: {
    positionals: ["action", "path"],
    examples: ["hanzo jupyter kernel", "hanzo jupyter kernel restart analysis.ipynb"],
  },
  access: ({ action, path }) => ({
    read: path ? [path] : [],
    commands: action === "restart" ? [["jupyter", "kernel"]] : [],
  }),
  async call(context, { action, path, kernel: wanted }) {
    const kernels = Kernels.of(context);
    const key = path ? context.files.resolve(path) : "";
    if (action === "status") return status(context, kernels);
    if (action === "restart") {
      const usual = path ? (await readNotebook(context, path)).metadata?.kernelspec?.name : undefined;
      const { spec } = await kernels.restart(context, key, wanted, usual);
      return { text: `Started a fresh ${spec.name} kernel.`, data: { status: "idle", kernel: spec.name } };
    }
    const kernel = kernels.running.get(key);
    if (!kernel) {
      throw new ToolError(
        "not_found",
        `No kernel is running ${path ? `for ${path}` : "without a notebook. Give path"}.`,
      );
    }
    if (action === "shutdown") {
      await kernels.stop(key);
      return { text: "The kernel is shut down.", data: { status: "stopped" } };
    }
    const stopped = await kernel.interrupt(INTERRUPT_MS);
    if (kernel.death) throw kernel.death;
    if (stopped) return { text: "The kernel is idle, and has kept its variables.", data: { status: "idle" } };
    throw new ToolError(
      "kernel_busy",
      "The running code has not answered the interrupt. Restart the kernel to end it.",
    );
  },
});

function status(context: ToolContext, { running }: Kernels): ToolResult {
  const kernels = [...running].map(([path, kernel]) => ({
    path: path ? context.files.display(path) : null,
    kernel: kernel.spec.name,
    status: kernel.death ? "dead" : kernel.busy ? "busy" : "idle",
  }));
  const kernelspecs = findKernelspecs(context.scope).map(({ name, display_name, language, folder, problem }) => ({
    name,
    display_name,
    language,
    folder,
    problem,
  }));
  const lines = [
    kernels.length ? "Running:" : "No kernel is running.",
    ...kernels.map((it) => `  ${it.path ?? "(no notebook)"}: ${it.kernel}, ${it.status}`),
    kernelspecs.length ? "Installed:" : "No kernelspec was found. Install one: pip install ipykernel",
    ...kernelspecs.map((it) => `  ${it.name}: ${it.problem ?? it.folder}`),
  ];
  return { text: lines.join("\n"), data: { kernels, kernelspecs } };
}
