import { isWithin, parentOf } from "../os/paths.ts";
import type { Backend } from "./backend.ts";
import type { Plan } from "./plan.ts";

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** Later rules win. Apple events, launch services and launchd would each start a program outside the sandbox. */
const BASE = `(version 1)
(allow default)
(deny file-write* network* appleevent-send lsopen job-creation signal)
(allow signal (target same-sandbox))
(allow file-write-data (regex #"^/dev/(null|zero|u?random|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))`;

/** The arguments of `sandbox-exec`. Paths go in as parameters, so that no name is ever read as part of the profile. */
export function seatbeltArguments(plan: Plan): string[] {
  const parameters: string[] = [];
  const parameter = (path: string): string => `(param "P${parameters.push(path) - 1}")`;
  const guarded = [...plan.readOnly, ...plan.hidden, ...plan.unreadable];
  const writes = [...plan.writable.map((it) => [it, "allow"]), ...guarded.map((it) => [it, "deny"])]
    .sort(([a], [b]) => a.length - b.length);
  const reads = [
    ...plan.unreadable.map((it) => [it, "deny"]),
    ...[...plan.readable, ...plan.writable].filter((path) =>
      plan.unreadable.some((it) => it !== path && isWithin(it, path))
    )
      .map((it) => [it, "allow"]),
  ].sort(([a], [b]) => a.length - b.length);
  const above = new Set<string>();
  for (const path of guarded) {
    for (let folder = parentOf(path); folder !== "/"; folder = parentOf(folder)) {
      if (plan.writable.some((root) => isWithin(root, folder))) above.add(folder);
    }
  }
  const rules = [
    ...writes.map(([path, verdict]) => `(${verdict} file-write* (subpath ${parameter(path)}))`),
    // A folder's metadata stays readable, since paths through it must still resolve.
    ...reads.map(([path, verdict]) => `(${verdict} file-read-data file-read-xattr (subpath ${parameter(path)}))`),
    ...[...above].map((folder) => `(deny file-write-unlink (literal ${parameter(folder)}))`),
    ...plan.network
      ? ['(allow network* (local ip "*:*") (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))']
      : [],
    ...plan.proxy
      ? [
        `(allow network-outbound (remote ip "localhost:${plan.proxy.port}"))`,
        '(allow network-bind network-inbound (local ip "localhost:*"))',
      ]
      : [],
    ...plan.sockets.map((path) => `(allow network* (subpath ${parameter(path)}))`),
    ...plan.hidden.map((path) => `(deny network* (subpath ${parameter(path)}))`),
  ];
  return ["-p", [BASE, ...rules].join("\n"), ...parameters.flatMap((path, index) => ["-D", `P${index}=${path}`])];
}

export const seatbelt: Backend = {
  name: "seatbelt",
  protectsInsideRoots: true,
  mounts: false,
  privateLoopback: false,
  limits: ["A command can still talk to the system's services through Mach ports."],
  confine: (launch, plan) => ({
    ...launch,
    program: SANDBOX_EXEC,
    args: [...seatbeltArguments(plan), "--", launch.program, ...launch.args],
  }),
};
