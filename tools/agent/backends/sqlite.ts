// deno-lint-ignore-file require-await
import type { Runtime } from "../../../core/kit/runtime.ts";
import { Store } from "../../../core/kit/store.ts";
import { ifPresent, StateFolder } from "../../../core/kit/system.ts";
import type { BackendOptions } from "../child/plan.ts";
import type { AgentRecord } from "./ledger.ts";
import { createTables, SqlStore } from "./sql_store.ts";
import { Supervisor } from "./supervisor.ts";

const SCHEMA = { name: "agents", migrations: [createTables("integer")], replaceable: true };
const POLL_MS = 100;
const SWEPT_AT_ONCE = 100;

/** Runs agents in this process, and keeps their records in the workspace's database under hanzo's home. */
export class SqliteAgentBackend extends Supervisor<SqlStore> {
  readonly #database: { open?: Store };
  readonly #hosts: StateFolder;
  readonly #name = crypto.randomUUID();
  /** The kernel frees this lock when the process dies, however it dies. A process id could be reused. */
  #alive?: { close(): void };

  constructor(childRuntime: Runtime, options: BackendOptions = {}) {
    const { home, workspace } = childRuntime.scope;
    const folder = new StateFolder(home).folder("agents").forWorkspace(workspace);
    const database: { open?: Store } = {};
    const store = new SqlStore(async (sql, values) =>
      Store.whenFree(() => (database.open ??= Store.open(folder, SCHEMA)).all(sql.replaceAll("$", "?"), ...values))
    );
    super(childRuntime, store, options, POLL_MS);
    this.#database = database;
    this.#hosts = folder.folder("hosts");
  }

  protected host(): string {
    if (!this.#alive) {
      const file = this.#hosts.open(this.#name, { write: true, createNew: true });
      file.lockSync(true);
      this.#alive = file;
    }
    return this.#name;
  }

  protected isLost({ host }: AgentRecord): boolean {
    if (host === this.#name) return false;
    using file = ifPresent(() => this.#hosts.open(host));
    if (file && !file.tryLockSync(false)) return false;
    this.#hosts.remove(host);
    return true;
  }

  protected override async tidy(): Promise<void> {
    await this.reconcileAll([], SWEPT_AT_ONCE);
    await this.store.prune(this.runtime.scope.settings);
  }

  protected override async release(): Promise<void> {
    this.#hosts.remove(this.#name);
    this.#alive?.close();
    this.#database.open?.close();
  }
}
