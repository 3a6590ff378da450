import * as z from "zod";
import { Store } from "../../core/kit/store.ts";
import { type ToolContext, ToolError } from "../../core/kit/tool.ts";

const label = z.string().trim().min(1).max(100);

export const fields = {
  text: z.string().max(100_000).regex(/\S/, "it must not be blank"),
  number: z.int().min(1),
  branch: label,
  chain: label.default("default").describe("The chain's name. Use a new one for each problem."),
};

export interface Thought {
  number: number;
  branch: string;
  /** The thought that this one follows. */
  parent: number | null;
  revises: number | null;
  thought: string;
  created_at: string;
}

export interface AnnotatedThought extends Thought {
  revised_by: number[];
  critiques: string[];
}

const SCHEMA = {
  name: "reasoning",
  replaceable: true,
  migrations: [
    `CREATE TABLE thoughts (
       chain TEXT NOT NULL, number INTEGER NOT NULL, branch TEXT NOT NULL, parent INTEGER, revises INTEGER,
       thought TEXT NOT NULL, created_at TEXT NOT NULL, PRIMARY KEY (chain, number)
     ) STRICT;
     CREATE INDEX revisions ON thoughts (chain, revises);
     CREATE TABLE critiques (
       id INTEGER PRIMARY KEY, chain TEXT NOT NULL, thought INTEGER, analysis TEXT NOT NULL, created_at TEXT NOT NULL
     ) STRICT;
     CREATE INDEX critiques_by_thought ON critiques (chain, thought)`,
  ],
};

const SELECT = "SELECT number, branch, parent, revises, thought, created_at FROM thoughts WHERE chain = ?";

/** One named chain of this workspace. */
export class Chain {
  private constructor(readonly store: Store, readonly name: string) {}

  /** Runs the work as one transaction. */
  static with<T>({ state, workspace, signal }: ToolContext, name: string, work: (chain: Chain) => T): T | Promise<T> {
    return Store.whenFree(() => {
      using store = Store.open(state.folder("reasoning").forWorkspace(workspace), SCHEMA);
      return store.transaction(() => work(new Chain(store, name)));
    }, signal);
  }

  latest(branch?: string): Thought | undefined {
    const sql = `${SELECT} AND branch = coalesce(?, branch) ORDER BY number DESC LIMIT 1`;
    return this.store.get<Thought>(sql, this.name, branch ?? null);
  }

  thought(number: number): Thought {
    const found = this.store.get<Thought>(`${SELECT} AND number = ?`, this.name, number);
    if (found) return found;
    const count = this.latest()?.number ?? 0;
    throw new ToolError("thought_not_found", `The chain "${this.name}" has no thought ${number}: it has ${count}.`);
  }

  append({ branch, parent, revises, thought }: Omit<Thought, "number" | "created_at">): Thought {
    const number = (this.latest()?.number ?? 0) + 1;
    const values = [this.name, number, branch, parent, revises, thought, new Date().toISOString()];
    this.store.run("INSERT INTO thoughts VALUES (?, ?, ?, ?, ?, ?, ?)", ...values);
    return this.thought(number);
  }

  /** A critique with no thought is of the chain as a whole. */
  criticise(thought: number | null, analysis: string): void {
    const insert = "INSERT INTO critiques (chain, thought, analysis, created_at) VALUES (?, ?, ?, ?)";
    this.store.run(insert, this.name, thought, analysis, new Date().toISOString());
  }

  critiques(thought: number | null): string[] {
    const sql = "SELECT analysis FROM critiques WHERE chain = ? AND thought IS ? ORDER BY id";
    return this.store.all<{ analysis: string }>(sql, this.name, thought).map((row) => row.analysis);
  }

  /** The last `limit` thoughts before a number, oldest first. */
  page(limit: number, before = Number.MAX_SAFE_INTEGER): AnnotatedThought[] {
    const sql = `${SELECT} AND number < ? ORDER BY number DESC LIMIT ?`;
    return this.store.all<Thought>(sql, this.name, before, limit).reverse().map((it) => ({
      ...it,
      revised_by: this.store.all<Thought>(`${SELECT} AND revises = ?`, this.name, it.number).map((by) => by.number),
      critiques: this.critiques(it.number),
    }));
  }

  /** The names of all the workspace's chains. */
  siblings(): string[] {
    const sql = "SELECT chain FROM thoughts UNION SELECT chain FROM critiques";
    return this.store.all<{ chain: string }>(sql).map((row) => row.chain);
  }

  clear(): void {
    for (const table of ["thoughts", "critiques"]) this.store.run(`DELETE FROM ${table} WHERE chain = ?`, this.name);
  }
}
