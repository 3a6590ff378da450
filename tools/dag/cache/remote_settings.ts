import { variable } from "../../../core/kit/system.ts";
import type { Scope } from "../../../core/kit/tool.ts";

export interface RemoteSettings {
  url: string;
  token?: string;
  team?: string;
  signingKey?: string;
  readOnly: boolean;
  /** Why it must not be used. */
  problem?: string;
}

/** From the variables, or else the config. A task file has no say. */
export function remoteOf({ scope }: { scope: Pick<Scope, "config" | "driver"> }): RemoteSettings | undefined {
  const { url, token_env, team, signing_key_env, read_only = false } = scope.config.remote_cache ?? {};
  const given = (name: string, instead?: string): string | undefined =>
    variable(`HANZO_REMOTE_CACHE_${name}`)?.trim() || (instead && variable(instead)?.trim()) || undefined;
  const address = given("URL") ?? url;
  if (!address) return undefined;
  const signingKey = given("SIGNING_KEY", signing_key_env);
  return {
    url: address,
    token: given("TOKEN", token_env),
    team: given("TEAM") ?? team,
    signingKey,
    readOnly: read_only || /^(1|true|yes)$/i.test(given("READ_ONLY") ?? "") || scope.driver === "model",
    // Going on would take results that nobody signed.
    problem: signing_key_env && !signingKey
      ? `${signing_key_env}, which should hold its signing key, is not set.`
      : undefined,
  };
}
