/** Runs short, synchronous work under a lock that other processes share. The kernel frees it if this one dies. */
export function withFileLock<T>(path: string, work: () => T): T {
  using file = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  file.lockSync(true);
  return work();
}
