import { holds } from "./deno_permissions.ts";
import { OWN_VARIABLES } from "./environment.ts";
import { statIfPresent } from "./paths.ts";

const DATABASES = ["v8_code_cache_v2", "dep_analysis_cache_v2"];
const MAX_LOG_BYTES = 64 * 1024;

/**
 * Deno keeps compiled code in SQLite and exits without folding the write-ahead log in, so every start replays it:
 * 3 ms a megabyte. This folds it, in a cache that is hanzo's own.
 */
export async function compactCodeCache(): Promise<void> {
  if (!Deno.env.get(OWN_VARIABLES)?.includes("DENO_DIR")) return;
  const overgrown = DATABASES.map((name) => `${Deno.env.get("DENO_DIR")}/${name}`)
    .filter((path) => (statIfPresent(`${path}-wal`)?.size ?? 0) > MAX_LOG_BYTES);
  if (overgrown.length === 0 || !holds("write")) return;
  const { DatabaseSync } = await import("node:sqlite");
  for (const path of overgrown) {
    using database = new DatabaseSync(path);
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }
}
