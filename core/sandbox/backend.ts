import type { Launch } from "../os/child.ts";
import type { Plan } from "./plan.ts";
import type { Cover } from "./covers.ts";

export type BackendName = "bubblewrap" | "landlock" | "seatbelt";

/** One way to make the kernel hold a program to a plan. */
export interface Backend {
  readonly name: BackendName;
  /** Whether it can keep a path read-only below a writable one. */
  readonly protectsInsideRoots: boolean;
  /** Whether it works by mounts, which need something to stand on and can put one file in another's place. */
  readonly mounts: boolean;
  /** Whether a program without the network still has a loopback of its own. */
  readonly privateLoopback: boolean;
  /** What it leaves open on this machine, whatever the plan. */
  readonly limits: readonly string[];
  /** Starts one of hanzo's own programs in a network namespace that `Plan.proxy` can name. */
  withoutNetwork?(launch: Launch): Launch;
  /** Tries to make more mounts in the sandbox of a running process. */
  remount?(pid: string, covers: readonly Cover[]): Promise<unknown>;
  confine(launch: Launch, plan: Plan): Launch;
}
