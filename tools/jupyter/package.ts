import type { ToolPackage } from "../../core/tool/package.ts";

export const jupyter: ToolPackage = {
  name: "jupyter",
  summary: "Read, edit and run Jupyter notebooks",
  tools: {
    jupyter_read: async () => (await import("./read.ts")).JupyterReadTool,
    jupyter_edit: async () => (await import("./edit.ts")).JupyterEditTool,
    jupyter_execute: async () => (await import("./execute.ts")).JupyterExecuteTool,
    jupyter_kernel: async () => (await import("./kernel.ts")).JupyterKernelTool,
  },
};
