// Attends to a runtime's guarded sandboxes while they last, which may be long after their commands have returned.
import { messageOf } from "../base/error.ts";
import type { Service } from "../base/service.ts";
import { listed } from "../base/words.ts";
import { IN, Inotify } from "../os/inotify.ts";
import { childOf } from "../os/paths.ts";
import type { Enclosure } from "./enclosure.ts";

const POLL_MS = 50;
/** Closing an inotify instance takes longer than a short command. */
const POLLS_BEFORE_EVENTS = 20;
/** No event tells that a process has ended, or of a change on a network file system. */
const QUIET_MS = 1000;

interface Leftover {
  /** What remains to be done once its last process has ended. It gives the lines to tell. */
  finish(): Promise<string>;
  /** Whether its processes end with the runtime. */
  evicts: boolean;
}

export class Upkeep implements Service {
  /** Each with its leftover, once its command has ended. */
  readonly #enclosures = new Map<Enclosure, Leftover | undefined>();
  readonly #watches = new Map<number, string>();
  #events?: Inotify;
  #timer?: ReturnType<typeof setTimeout>;
  #round?: Promise<void>;
  #polls = 0;
  #closed = false;
  /** What was found while no command was there to tell of it. */
  #notes = "";

  attend(enclosure: Enclosure): void {
    this.#enclosures.set(enclosure, undefined);
    // The wait for events knows nothing of the new paths.
    this.#unwatch();
    this.#schedule();
  }

  /** Call this once the command has ended, with a leftover if any process remains. It gives the lines to tell. */
  async commandEnded(enclosure: Enclosure, leftover?: Leftover): Promise<string> {
    if (!leftover) this.#drop(enclosure);
    else if (this.#closed) await this.#retire(enclosure, leftover);
    else this.#enclosures.set(enclosure, leftover);
    const notes = this.#notes + enclosure.note;
    this.#notes = enclosure.note = "";
    return notes;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#unwatch();
    await this.#round;
    this.#events?.close();
    this.#events = undefined;
    await Promise.all([...this.#enclosures].map(([it, leftover]) => leftover && this.#retire(it, leftover)));
    if (this.#notes) console.error(this.#notes.trimEnd());
    this.#notes = "";
  }

  #schedule(delay = POLL_MS): void {
    if (this.#timer !== undefined || this.#closed || !this.#enclosures.size) return;
    this.#timer = setTimeout(async () => {
      const waited = await (this.#round = this.#look()).then(() => this.#events !== undefined, (error) => {
        this.#notes ||= `hanzo: the guard could not check a running command: ${messageOf(error)}\n`;
      });
      this.#timer = this.#round = undefined;
      this.#schedule(waited ? 0 : POLL_MS);
    }, delay);
    Deno.unrefTimer(this.#timer);
  }

  async #look(): Promise<void> {
    if (!this.#enclosures.size) return;
    if (++this.#polls > POLLS_BEFORE_EVENTS) this.#events ??= Inotify.open();
    // Watch first, so that nothing falls between the look and the events.
    for (const folder of this.#events ? new Set([...this.#enclosures.keys()].flatMap(({ folders }) => folders)) : []) {
      const watch = this.#events!.watch(folder, IN.CREATE | IN.DELETE | IN.MOVED_FROM | IN.MOVED_TO);
      if (watch !== undefined) this.#watches.set(watch, folder);
    }
    for (const [enclosure, leftover] of this.#enclosures) {
      await enclosure.repair();
      if (this.#events) enclosure.takeCensus();
      if (leftover && !enclosure.isOccupied) await this.#retire(enclosure, leftover);
    }
    for (const until = Date.now() + QUIET_MS; this.#events && !this.#closed && Date.now() < until;) {
      await this.#events.wait(until - Date.now());
      const events = [...this.#events.events()];
      const touched = events.filter(({ name }) => name)
        .map(({ watch, name }) => childOf(this.#watches.get(watch) ?? "/", name))
        .filter((path) => [...this.#enclosures.keys()].filter((it) => it.takesIn(path)).length);
      // An event without a name is about a watch or the queue.
      if (!touched.length && events.every(({ name }) => name)) continue;
      using paused = new DisposableStack();
      for (const enclosure of this.#enclosures.keys()) paused.use(enclosure.pause(touched));
      for (const enclosure of this.#enclosures.keys()) await enclosure.repair();
      return;
    }
  }

  async #retire(enclosure: Enclosure, { finish, evicts }: Leftover): Promise<void> {
    this.#drop(enclosure);
    const ended = evicts ? await enclosure.evict() : [];
    const notes = enclosure.note + await finish();
    this.#notes += notes;
    enclosure.note = "";
    if (!ended.length) return;
    this.#notes += `hanzo: the guard has ended ${listed(ended)}, since nothing that a command leaves running may ` +
      "outlive hanzo. Start a server as a background job.\n";
  }

  #drop(enclosure: Enclosure): void {
    this.#enclosures.delete(enclosure);
    if (!this.#enclosures.size) this.#unwatch();
  }

  /** Each gives an event, which ends the wait. */
  #unwatch(): void {
    for (const watch of this.#watches.keys()) this.#events?.unwatch(watch);
    this.#watches.clear();
  }
}
