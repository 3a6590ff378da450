import { ALL_PERMISSIONS, definePackage, type ToolPackage } from "../../core/kit/package.ts";

/** Read, edit and run Jupyter notebooks. */
export const jupyter: ToolPackage = definePackage({
  name: "jupyter",
  summary: "Read, edit and run Jupyter notebooks",
  tools: {
    jupyter_read: async () => (await import("./read.ts")).JupyterReadTool,
    jupyter_edit: async () => (await import("./edit.ts")).JupyterEditTool,
    jupyter_execute: async () => (await import("./execute.ts")).JupyterExecuteTool,
    jupyter_kernel: async () => (await import("./kernel.ts")).JupyterKernelTool,
  },
  permissions: ALL_PERMISSIONS,
  bundles: ["extras"],
});
