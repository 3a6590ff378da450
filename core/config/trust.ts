import { ToolError } from "../base/error.ts";
import { statIfPresent } from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";

/** `changed`: it was trusted, but not as it now stands. */
export type Trust = "trusted" | "changed" | "untrusted";

interface TrustRecord {
  workspace: string;
  /** SHA-256 digests. They are kept apart so that reading the config never costs a walk of the plugins. */
  config: string;
  plugins: string;
}

const FORMAT_VERSION = 1;
const RECORD = "trust.json";
/** A record without these trusts nothing, like one that cannot be read. */
const SHAPE = { config: "string", plugins: "string" } as const;
const MAX_FILES = 5000;
const MAX_BYTES = 100_000_000;

/** Whether the user has trusted exactly these bytes as the workspace's config. */
export async function configTrust(home: string, workspace: string, config: Uint8Array<ArrayBuffer>): Promise<Trust> {
  const record = readRecord(home, workspace);
  return !record ? "untrusted" : record.config === await sha256(config) ? "trusted" : "changed";
}

/** Whether the user has trusted the workspace's config and plugins as they are now. */
export async function workspaceTrust(home: string, workspace: string): Promise<Trust> {
  const record = readRecord(home, workspace);
  if (!record) return "untrusted";
  const { config, plugins } = await digests(workspace);
  return record.config === config && record.plugins === plugins ? "trusted" : "changed";
}

export async function trustWorkspace(home: string, workspace: string): Promise<void> {
  trustFolder(home, workspace).writeRecord(RECORD, FORMAT_VERSION, await digests(workspace));
}

/** Trusts a new config, and no plugin that was not trusted already. */
export async function trustConfig(home: string, workspace: string, config: Uint8Array<ArrayBuffer>): Promise<void> {
  const plugins = readRecord(home, workspace)?.plugins ?? await pluginsDigest([]);
  trustFolder(home, workspace).writeRecord(RECORD, FORMAT_VERSION, {
    workspace,
    config: await sha256(config),
    plugins,
  });
}

export function revokeTrust(home: string, workspace: string): void {
  trustFolder(home, workspace).remove(RECORD);
}

function trustFolder(home: string, workspace: string): StateFolder {
  return new StateFolder(home).folder("trust").forWorkspace(workspace);
}

function readRecord(home: string, workspace: string): TrustRecord | undefined {
  const record = trustFolder(home, workspace).readCache<TrustRecord>(RECORD, FORMAT_VERSION, SHAPE);
  return record?.workspace === workspace ? record : undefined;
}

async function digests(workspace: string): Promise<TrustRecord> {
  const file = `${workspace}/.hanzo/config.json`;
  const config = await sha256(statIfPresent(file)?.isFile ? Deno.readFileSync(file) : new Uint8Array());
  return { workspace, config, plugins: await pluginsDigest(filesBelow(`${workspace}/.hanzo/plugins`)) };
}

async function pluginsDigest(files: string[]): Promise<string> {
  const entries = await Promise.all(files.map(async (path) => [path, await sha256(Deno.readFileSync(path))]));
  return await sha256(new TextEncoder().encode(JSON.stringify(entries)));
}

/** Links are followed, since what they lead to is what would run. */
function filesBelow(root: string): string[] {
  const files: string[] = [];
  const pending = [root];
  for (let seen = 0, bytes = 0; pending.length;) {
    const path = pending.pop()!;
    const info = statIfPresent(path);
    if (++seen > MAX_FILES || (bytes += info?.size ?? 0) > MAX_BYTES) {
      throw new ToolError("invalid_config", `${root} may hold at most ${MAX_FILES} files and ${MAX_BYTES} bytes.`);
    }
    if (info?.isFile) files.push(path);
    if (info?.isDirectory) { for (const { name } of Deno.readDirSync(path)) pending.push(`${path}/${name}`); }
  }
  return files.sort();
}

async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
}
