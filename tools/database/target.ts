import { configuredUrl, displayUrl, parseDatabaseUrl, serverOf } from "../../core/kit/network.ts";
import { type Access, type Scope, type ToolContext, ToolError } from "../../core/kit/tool.ts";
import { bind, type GivenStatement } from "./parameters.ts";
import type { Answer, Request } from "./results.ts";

export type Engine = "sqlite" | "postgres" | "mysql";

export interface Target {
  engine: Engine;
  /** A path, or a URL with its password. */
  location: string;
  /** Safe to show. */
  name: string;
  configured: boolean;
  readOnly: boolean;
}

const SERVERS = new Map<string, Engine>([
  ["postgres", "postgres"],
  ["postgresql", "postgres"],
  ["mysql", "mysql"],
  ["mariadb", "mysql"],
]);

/** A mistyped URL, or another client's way to name a database. A path that starts with `.` or `/` is never one. */
const CONNECTION_STRING =
  /^(?![./])(?:\W*(?:postgres(?:ql)?|mysql|mariadb|file):|[^]*:\/\/|[^/:]*:[^]*@|(?:[^]*[\s;])?(?:host|server|dbname|password|pwd)\s*=)/i;

/** What a configured name, a URL or a path stands for, in that order. */
export function resolveTarget(given: string, { settings }: Scope): Target {
  const { databases = {} } = settings;
  if (!Object.hasOwn(databases, given)) return { ...locate(given), configured: false, readOnly: false };
  const entry = databases[given];
  const readOnly = typeof entry === "object" && Boolean(entry.read_only);
  return { ...locate(configuredUrl(entry, `databases.${given}`)), name: given, configured: true, readOnly };
}

function locate(text: string): Pick<Target, "engine" | "location" | "name"> {
  const scheme = /^([a-z][\w+:]*):\/\//i.exec(text)?.[1].toLowerCase();
  if (!scheme || scheme === "sqlite") {
    const path = text.replace(/^sqlite:(\/\/)?/i, "");
    // As a path, it would show its password in errors, and a write would go to a new file of that name.
    if (CONNECTION_STRING.test(path)) {
      const forms = "postgres://USER:PASSWORD@HOST/DATABASE, the same with mysql://, or a SQLite path such as ./app.db";
      throw new ToolError("invalid_input", `The database's address cannot be read. Write ${forms}.`);
    }
    return { engine: "sqlite", location: path, name: path };
  }
  const engine = SERVERS.get(scheme);
  if (engine) return { engine, location: text, name: displayUrl(parseDatabaseUrl(text)) };
  throw new ToolError("invalid_input", `${scheme}:// is not supported. Give a SQLite path, postgres:// or mysql://.`);
}

export function accessTo(given: string, scope: Scope, use: "read" | "write"): Access {
  const { engine, location, name, configured, readOnly } = resolveTarget(given, scope);
  if (use === "write" && (readOnly || scope.settings.sandbox_policy.mode === "read-only")) {
    const cause = readOnly ? `databases.${name}.read_only is set` : "the sandbox is read-only";
    throw new ToolError("permission_denied", `${name} cannot be changed: ${cause}.`);
  }
  if (engine === "sqlite") return location === ":memory:" ? {} : { [use]: [location] };
  return {
    hosts: configured ? [] : [serverOf(parseDatabaseUrl(location))],
    unconfined: use === "write" ? `it changes the database ${name}, which no sandbox covers.` : undefined,
  };
}

export async function run(
  context: ToolContext,
  target: Target,
  given: Omit<Request, "statements"> & { statements: readonly GivenStatement[] },
): Promise<Answer> {
  const statements = given.statements.map((it) => bind(it, target.engine, (text) => context.warning(text)));
  const request = { ...given, statements };
  switch (target.engine) {
    case "sqlite":
      return await (await import("./sqlite.ts")).runSqlite(context, target, request);
    case "postgres":
      return await (await import("./postgres.ts")).runPostgres(context, target, request);
    case "mysql":
      return await (await import("./mysql.ts")).runMysql(context, target, request);
  }
}
