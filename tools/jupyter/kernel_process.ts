import { type Child, freePorts, type LocalAddress } from "../../core/kit/processes.ts";
import { StateFolder } from "../../core/kit/system.ts";
import type { ToolContext } from "../../core/kit/tool.ts";
import type { Kernelspec } from "./kernelspecs.ts";

const CHANNELS = ["shell", "iopub", "stdin", "control", "hb"] as const;
export type Channel = typeof CHANNELS[number];

export interface KernelProcess {
  child: Child;
  /** Private. It holds the connection file and any sockets. */
  folder: StateFolder;
  addressOf(channel: Channel): LocalAddress;
}

export function isIpykernel({ argv }: Kernelspec): boolean {
  return argv.some((word) => /^ipykernel(_launcher)?$/.test(word));
}

export async function launchKernel(
  context: ToolContext,
  spec: Kernelspec,
  cwd: string,
  key: string,
): Promise<KernelProcess> {
  const { confined, loopback } = await context.processes.sandbox();
  // Any user of the machine can listen in on a port, but not every kernel can use a Unix socket.
  const overSockets = isIpykernel(spec) || (confined && loopback !== "shared");
  const ports = overSockets ? CHANNELS.map((_, index) => index + 1) : freePorts(CHANNELS.length);
  // A socket's path may be only about 100 bytes long, which rules out hanzo's home and TMPDIR.
  const folder = new StateFolder(`/tmp/hanzo-kernel-${crypto.randomUUID()}`);
  folder.write(
    "connection.json",
    JSON.stringify({
      transport: overSockets ? "ipc" : "tcp",
      ip: overSockets ? folder.pathOf("socket") : "127.0.0.1",
      ...Object.fromEntries(CHANNELS.map((channel, index) => [`${channel}_port`, ports[index]])),
      key,
      signature_scheme: "hmac-sha256",
      kernel_name: spec.name,
    }),
  );
  const [program, ...args] = spec.argv.map((word) =>
    word.replaceAll("{connection_file}", () => folder.pathOf("connection.json")).replaceAll(
      "{resource_dir}",
      () => spec.folder,
    )
  );
  const inherited = context.processes.environment();
  const own = Object.entries(spec.env ?? {}).map((
    [name, value],
  ) => [name, value.replace(/\$\{(\w+)\}/g, (whole, it) => inherited[it] ?? whole)]);
  const env = {
    ...confined && { IPYTHONDIR: folder.pathOf("ipython"), MPLCONFIGDIR: folder.pathOf("matplotlib") },
    // With this set, ipykernel ends itself if hanzo is killed.
    JPY_PARENT_PID: String(Deno.pid),
    ...Object.fromEntries(own),
  };
  try {
    const sandbox = { writable: [folder.path], unixSockets: overSockets };
    const install = `The kernelspec in ${spec.folder} names it.`;
    const child = await context.processes.start({ program, args, cwd, env, install, lifetime: "runtime", ...sandbox });
    const addressOf = (channel: Channel): LocalAddress => {
      const port = ports[CHANNELS.indexOf(channel)];
      return overSockets ? folder.pathOf(`socket-${port}`) : port;
    };
    return { child, folder, addressOf };
  } catch (error) {
    folder.remove("");
    throw error;
  }
}
