// What Linux tells of processes. Where /proc is missing, these answer with `undefined`.
import { allProcessStats, readProc } from "./proc.ts";

interface Entry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  zombie: boolean;
  startedAt: string;
}

/** Text that differs between two processes that have had the same PID. */
export function processIdentity(pid: number): string | undefined {
  const entry = entryOf(pid);
  return entry && `${readProc("sys/kernel/random/boot_id").trim()}/${entry.startedAt}`;
}

/** The session that a live process belongs to. */
export function sessionOf(pid: number): number | undefined {
  return entryOf(pid)?.session;
}

/**
 * The groups with a live process that descends from the leaders or shares a session with them. Programs such as
 * `timeout`, `setsid` and interactive shells leave the group that they were started in.
 */
export function liveGroups(leaders: Iterable<number>): number[] | undefined {
  if (!entryOf(Deno.pid)) return undefined;
  const entries = allProcessStats().flatMap(([pid, stat]) => entryOf(pid, stat) ?? []);
  const known = new Set(leaders);
  const children = Map.groupBy(entries, (entry) => entry.parent);
  const family = new Set(entries.filter(({ group, session }) => known.has(group) || known.has(session)));
  for (const { pid } of family) for (const child of children.get(pid) ?? []) family.add(child);
  return [...new Set([...family].filter(({ zombie, group }) => !zombie && group > 1).map(({ group }) => group))];
}

/** The groups of the processes that were started with such a value in this variable. Empty without /proc. */
export function groupsWithVariable(name: string, wanted: (value: string) => boolean): number[] {
  if (!entryOf(Deno.pid)) return [];
  const groups = allProcessStats().flatMap(([pid, stat]) => {
    const value = readProc(`${pid}/environ`).split("\0").find((it) => it.startsWith(`${name}=`))?.slice(
      name.length + 1,
    );
    return value !== undefined && wanted(value) ? entryOf(pid, stat)?.group ?? [] : [];
  });
  return [...new Set(groups)].filter((group) => group > 1);
}

function entryOf(pid: number, stat = readProc(`${pid}/stat`)): Entry | undefined {
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [parent, group, session] = fields.slice(1, 4).map(Number);
  // A main thread that has ended shows as a zombie while the other threads run.
  return { pid, parent, group, session, zombie: fields[0] === "Z" && fields[17] === "1", startedAt: fields[19] };
}
