import { success } from "../../core/base/result.ts";
import { StateFolder } from "../../core/os/state.ts";
import { displayUrl } from "../../core/services/database_url.ts";
import { counted } from "../../core/tool/change_result.ts";
import { DEFAULT_MAX_BYTES, LocalCache } from "../../tools/dag/cache/local.ts";
import { clear as clearCache, usageOf } from "../../tools/dag/cache/prune.ts";
import { remoteOf } from "../../tools/dag/cache/remote_settings.ts";
import type { Run } from "../command.ts";

export const status: Run = async (_values, session) => {
  const scope = await session.scope("person");
  const cache = new LocalCache(new StateFolder(scope.home));
  const { results, bytes } = await usageOf(cache);
  const max_bytes = scope.config.cache?.max_bytes ?? DEFAULT_MAX_BYTES;
  const settings = remoteOf({ scope });
  const remote = settings && {
    url: URL.canParse(settings.url) ? displayUrl(new URL(settings.url)) : "not a URL",
    team: settings.team,
    signed: settings.signingKey !== undefined,
    read_only: settings.readOnly,
  };
  const traits = [
    remote?.url,
    remote?.team && `team ${remote.team}`,
    remote?.signed && "signed",
    remote?.read_only && "read-only",
  ];
  const lines = [
    `Local: ${counted(results, "result")}, ${size(bytes)} of at most ${size(max_bytes)}, in ${cache.folder.path}`,
    `Remote: ${traits.filter(Boolean).join(", ") || "none"}`,
  ];
  return success({ text: lines.join("\n"), data: { path: cache.folder.path, results, bytes, max_bytes, remote } });
};

export const clear: Run = async (_values, session) => {
  const cache = new LocalCache(new StateFolder((await session.scope("person")).home));
  const { results, bytes } = await usageOf(cache);
  clearCache(cache);
  return success({ text: `Removed ${counted(results, "result")}, ${size(bytes)}.`, data: { results, bytes } });
};

function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? counted(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB`;
}
