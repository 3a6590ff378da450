// A hit is shown only if its file may be read now, and is held against that file as it is now.
import { resolve } from "node:path";
import { Files } from "../../core/kit/files.ts";
import { createScope } from "../../core/kit/runtime.ts";
import { isWithin, relativeWithin } from "../../core/kit/system.ts";
import { Pace, type ToolContext, toToolError } from "../../core/kit/tool.ts";
import type { Chunk } from "./chunks.ts";
import type { Collection, Metadata, SourceKind } from "./collection.ts";
import { chunksOfFile, digestOf, isSameSource, readSource } from "./file_text.ts";
import { repositoryOf } from "./project.ts";

export interface Hit extends Chunk {
  kind: SourceKind;
  name: string;
  digest: string;
  /** As JSON. */
  metadata: string;
}

export interface Passage extends Chunk {
  path?: string;
  id?: string;
  metadata: Metadata;
  stale?: "changed" | "deleted";
}

/** The part of a collection that one search covers. */
export interface Reach {
  context: ToolContext;
  files: Files;
  /** The folder that the collection's names are relative to. */
  root: string;
  /** Only this file or folder, by the collection's name for it. */
  under?: string;
  /** Documents count too, though they lie under nothing. */
  documents?: boolean;
  note?: string;
}

/** A file's state beside its index: as it was, or these chunks now, or gone. */
type Now = "same" | Chunk[] | "deleted";

export function reachOf(context: ToolContext, { root }: Collection, path?: string): Reach {
  const { scope, workspace, caller, signal } = context;
  let { files }: { files: Files } = context;
  // Whoever types a command in a subfolder could as well have typed it at the top.
  if (root !== workspace && scope.driver === "person" && caller.flags) {
    const config = { ...scope.config, allowed_paths: [...scope.settings.allowed_paths, root] };
    files = new Files(createScope({ workspace, config, configFile: scope.configFile, home: scope.home }), signal);
  }
  const reach = { context, files, root };
  const named = (real: string): string => isWithin(root, real) ? relativeWithin(root, real) : real;
  if (path && files.resolve(path) !== root) return { ...reach, under: named(files.resolve(path)) };
  if (root === workspace || files.scope.permissions.isPathAllowed(root)) return reach;
  const note = `The collection is that of ${root}. Only its files inside this workspace were searched.`;
  // As with memories, a repository is one project.
  return { ...reach, under: named(workspace), documents: repositoryOf(workspace) !== undefined, note };
}

/** A passage that a changed file still holds gets its present lines, and any other of such a file is marked. */
export async function checkHits<Row extends Hit>(reach: Reach, hits: Row[]): Promise<Passage[]> {
  const { context, files, root } = reach;
  const pace = new Pace(context.signal);
  const states = new Map<string, Now>();
  const passages: Passage[] = [];
  for (const { kind, name, digest, metadata: fields, ...rest } of hits) {
    const passage = { ...rest, metadata: JSON.parse(fields) };
    if (kind === "document") {
      passages.push({ id: name, ...passage });
      continue;
    }
    const path = resolve(root, name);
    // It may have been indexed before it was denied, or under a wider policy.
    if (!files.scope.permissions.isPathAllowed(path)) continue;
    if (!states.has(path)) states.set(path, await stateOf(reach, path, { name, digest, metadata: fields }));
    passages.push({ path: files.display(path), ...passage, ...placeOf(passage, states.get(path)!) });
    if (pace.due) await pace.rest();
  }
  return passages;
}

async function stateOf(
  { context, files }: Reach,
  path: string,
  indexed: Pick<Hit, "name" | "digest" | "metadata">,
): Promise<Now> {
  try {
    const bytes = readSource(files, path);
    if (isSameSource(indexed.digest, await digestOf(files, bytes, indexed.name, indexed.metadata))) return "same";
    const chunks = await chunksOfFile(context, bytes, indexed.name);
    return typeof chunks === "string" ? [] : chunks;
  } catch (error) {
    context.signal.throwIfAborted();
    const { code } = toToolError(error);
    if (code === "internal_error") throw error;
    return ["path_not_found", "not_a_file", "not_a_directory"].includes(code) ? "deleted" : [];
  }
}

function placeOf({ content, start_line }: Chunk, now: Now): Partial<Passage> {
  if (now === "same") return {};
  if (now === "deleted") return { stale: "deleted" };
  const distance = (chunk: Chunk): number => Math.abs(chunk.start_line - start_line);
  const [nearest] = now.filter((it) => it.content === content).sort((a, b) => distance(a) - distance(b));
  return nearest ?? { stale: "changed" };
}
