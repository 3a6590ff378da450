// The sandbox's own short uses of git. They lie below `Processes`, which would confine them all over again.
import { type Launch, signalGroup, spawn } from "../os/child.ts";

const GIT_MS = 20_000;

/** What it printed, or `undefined` if it failed. */
export async function runGit(
  command: Pick<Launch, "program" | "args" | "cwd" | "env">,
  input: string,
  confine = (launch: Launch): Launch => launch,
): Promise<string | undefined> {
  const child = spawn(confine({ ...command, stdin: "piped", stdout: "piped", stderr: "null" }));
  const timer = setTimeout(() => signalGroup(child.pid, "SIGKILL"), GIT_MS);
  // Its exit code tells why it stopped reading.
  const fed = Promise.allSettled([new Blob([input]).stream().pipeTo(child.stdin)]);
  const [{ success, stdout }] = await Promise.all([child.output(), fed]).finally(() => clearTimeout(timer));
  return success ? new TextDecoder().decode(stdout) : undefined;
}
