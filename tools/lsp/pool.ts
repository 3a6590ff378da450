import { CHANGE_OBSERVER, type ChangeObserver, type ObservedFile } from "../../core/kit/files.ts";
import { extensionOf } from "../../core/kit/syntax.ts";
import { isWithin, realPath } from "../../core/kit/system.ts";
import { abortable, isConfined, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { type Candidate, candidatesFor, locate } from "./discovery.ts";
import type { Document } from "./documents.ts";
import { Inquiry } from "./inquiry.ts";
import { introducedErrors } from "./introduced_errors.ts";
import { LateChecks } from "./late_checks.ts";
import { serves } from "./servers.ts";
import { Session } from "./session.ts";

const MAX_SERVERS = 8;
/** How long an edit's reply waits for its check. The change engine allows five seconds. */
const CHECK_WAIT_MS = { ready: 4500, loading: 2000 };

class Turns {
  usedAt = 0;
  callers = 0;
  #last: Promise<unknown> = Promise.resolve();

  async inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const previous = this.#last;
    const done = Promise.withResolvers<void>();
    this.#last = previous.then(() => done.promise);
    this.callers++;
    try {
      await abortable(previous, signal);
      return await work();
    } finally {
      this.callers--;
      this.usedAt = Date.now();
      done.resolve();
    }
  }
}

/** The place of one server, whose callers take turns. */
class Slot extends Turns {
  session?: Session;

  constructor(readonly candidates: Candidate[]) {
    super();
  }

  async stop(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    await session?.close();
  }
}

/** The language servers of one runtime. It also hears of every edit. */
export class Pool implements ChangeObserver {
  readonly #slots = new Map<string, Slot>();
  readonly #languages = new Map<string, Turns>();
  readonly #late = new LateChecks();

  static of({ runtime }: ToolContext): Pool {
    return runtime.service(CHANGE_OBSERVER, () => new Pool());
  }

  get sessions(): Session[] {
    return [...this.#slots.values()].flatMap(({ session }) => session?.usable ? [session] : []);
  }

  /** Runs the work with the file's server, which is started or restarted if need be, and knows the files as they are. */
  inquire<T>(context: ToolContext, path: string, work: (inquiry: Inquiry) => Promise<T>): Promise<T> {
    const slot = this.#slotFor(context, path);
    return slot.inTurn(context.signal, async () => {
      await slot.session?.refresh(context.files);
      if (!slot.session?.usable) {
        await slot.stop();
        await this.#makeRoom();
        slot.session = await startFirst(context, slot.candidates, path);
      }
      using inquiry = new Inquiry(context, slot.session);
      return await work(inquiry);
    });
  }

  /** For work that may turn to other servers of the file's language. Two such calls could each wait for the other's. */
  acrossRoots<T>(context: ToolContext, path: string, work: () => Promise<T>): Promise<T> {
    const language = candidatesFor(context, path)[0]?.spec.extensions[0] ?? "";
    if (!this.#languages.has(language)) this.#languages.set(language, new Turns());
    return this.#languages.get(language)!.inTurn(context.signal, work);
  }

  /** Whether the file's own server is the one that this turn is with. */
  isWith({ context, session }: Inquiry, path: string): boolean {
    const { session: own, candidates } = this.#slotFor(context, path);
    return own === session ||
      (!!session.spec.findsProjects && candidates.some(({ spec }) => spec.name === session.spec.name) &&
        candidates[0].spec.name !== "deno");
  }

  /** Real paths, grouped by the server that would serve them. Those that none serves are left out. */
  group(context: ToolContext, paths: readonly string[]): string[][] {
    const groups = Map.groupBy(paths, (path) => this.#slotFor(context, path));
    return [...groups].filter(([slot]) => slot.candidates.length).map(([, served]) => served);
  }

  async changed(context: ToolContext, files: readonly ObservedFile[]): Promise<string | undefined> {
    // A server follows only its own root. The others of its kind read the files that they import from disk, once.
    for (const { spec, root, foreign } of this.sessions.filter((it) => it.spec.nearestRoot)) {
      for (const { path } of files) if (serves(spec, path) && !isWithin(root, path)) foreign.add(path);
    }
    if (context.settings.lsp?.check_edits === false || !this.sessions.length) return undefined;
    const groups = [...Map.groupBy(files, ({ path }) => this.#slotFor(context, path))];
    const notes = await Promise.all(
      groups.filter(([slot]) => slot.session?.usable).map(([slot, served]) => {
        const waitMs = slot.session!.activity.loading ? CHECK_WAIT_MS.loading : CHECK_WAIT_MS.ready;
        return this.#late.run(
          context,
          { slot, files: served },
          waitMs,
          (context, edited) =>
            slot.inTurn(context.signal, async () => {
              await slot.session?.refresh(context.files);
              if (!slot.session?.usable) {
                return "The change was not checked, since its language server has to restart.";
              }
              using inquiry = new Inquiry(context, slot.session);
              return await introducedErrors(inquiry, edited);
            }),
        );
      }),
    );
    return notes.filter(Boolean).join("\n") || undefined;
  }

  lateNotes(context: ToolContext, paths: readonly string[]): string[] {
    if (this.#late.isEmpty) return [];
    return this.#late.deliver(
      paths.map((it) => realPath(it, context.workspace)),
      (path) => this.#slotFor(context, path),
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.#slots.values()].map((slot) => slot.stop()));
  }

  #slotFor(context: ToolContext, path: string): Slot {
    const candidates = candidatesFor(context, path);
    const { settings, permissions } = context.scope;
    // A caller with a narrower policy must not get a server that was started under a wider one.
    const policy = [
      isConfined(context.scope),
      settings.sandbox_policy,
      settings.inherit_environment,
      permissions.allowedPaths,
      permissions.denyPatterns,
    ];
    const key = JSON.stringify([candidates.map(({ spec, root }) => [spec.name, root]), settings.lsp, policy]);
    if (!this.#slots.has(key)) this.#slots.set(key, new Slot(candidates));
    return this.#slots.get(key)!;
  }

  async #makeRoom(): Promise<void> {
    const running = [...this.#slots.values()].filter((slot) => slot.session);
    if (running.length < MAX_SERVERS) return;
    await running.filter((slot) => slot.callers === 0).sort((a, b) => a.usedAt - b.usedAt)[0]?.stop();
  }
}

async function startFirst(context: ToolContext, candidates: Candidate[], path: string): Promise<Session> {
  if (!candidates.length) {
    const kind = extensionOf(path) ? `.${extensionOf(path)} files` : context.files.display(path);
    throw new ToolError(
      "unavailable",
      `No language server is known for ${kind}. Add one under lsp.servers in the config.`,
    );
  }
  const failures: string[] = [];
  for (const candidate of candidates) {
    const spec = await locate(context, candidate);
    try {
      if (spec) return await Session.start(context, spec, candidate.root);
    } catch (error) {
      if (!(error instanceof ToolError) || !error.code.startsWith("server_")) throw error;
      failures.push(`${error.message.replace(/ The next call.*/, "")} ${error.text?.slice(0, 500) ?? ""}`.trim());
    }
  }
  const { name, install } = candidates[0].spec;
  const problem = failures.length ? "No language server could start" : `The language server ${name} is not installed`;
  throw new ToolError("unavailable", `${problem} for ${context.files.display(path)}. To get one, run: ${install}`, {
    text: failures.join("\n"),
  });
}

/** Runs the work with the server of a file that the caller named, and that file open. */
export function inquireAbout<T>(
  context: ToolContext,
  path: string,
  work: (inquiry: Inquiry, document: Document) => Promise<T>,
): Promise<T> {
  // A missing file must not cost the start of a server.
  context.files.open(path).close();
  const real = context.files.resolve(path);
  return Pool.of(context).inquire(context, real, async (inquiry) => await work(inquiry, await inquiry.open(real)));
}
