import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const name = z.string().check(z.minLength(1));

export const cacheSection = setting(
  z.strictObject({
    max_bytes: setting(z.int().check(z.gte(0)), "The size above which the results used longest ago are removed."),
  }),
  "The local cache of `hanzo run`.",
);

export const remoteCacheSection = setting(
  z.strictObject({
    url: setting(name, "A server of the Turborepo remote cache API. HANZO_REMOTE_CACHE_URL wins."),
    token_env: setting(name, "The environment variable that holds its token."),
    team: setting(name, "The team's slug, or its id if that starts with team_."),
    signing_key_env: setting(name, "The environment variable that holds the key which signs and checks results."),
    read_only: setting(z.boolean(), "Take results from it, and send none."),
  }),
  "The cache that `hanzo run` shares with other machines.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    cache?: z.output<typeof cacheSection>;
    remote_cache?: z.output<typeof remoteCacheSection>;
  }
}
