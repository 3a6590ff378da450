// Which protected files the user has edited. Asking git takes longer than most commands, so the answer is kept.
import { childOf, lstatIfPresent, stampOf } from "../os/paths.ts";
import type { Repository } from "./git_files.ts";
import type { Git } from "./git_index.ts";

interface Answer {
  /** The index, and each file that it has below the paths. */
  files: string[];
  identity: string;
  edited: string[];
}

const KEPT_ANSWERS = 16;
const answers = new Map<string, Answer>();

/** The tracked files at or below these paths that differ from the index, or `undefined` if git cannot tell. */
export async function editedFiles(
  git: Git,
  { root, own }: Repository,
  paths: readonly string[],
): Promise<string[] | undefined> {
  const key = JSON.stringify([root, paths]);
  const kept = answers.get(key);
  if (kept && kept.identity === identityOf(kept.files)) return kept.edited;
  const index = `${own}/index`;
  const before = identityOf([index]);
  const entries = await git.entries(root, paths);
  if (!entries) return undefined;
  const files = entries.map(({ path }) => childOf(root, path));
  const identity = `${before}\n${identityOf(files)}`;
  const changed = await git.changed(root, paths);
  if (!changed) return undefined;
  // git does not compare what another command has marked.
  const marked = entries.filter(({ path, skipped }) => skipped && lstatIfPresent(childOf(root, path))?.isFile);
  const blobs = marked.length ? await git.blobsOf(root, marked.map(({ path }) => path)) : [];
  changed.push(...marked.filter(({ blob }, at) => blob !== blobs?.[at]).map(({ path }) => path));
  const edited = entries.map(({ path }) => path).filter((path) => changed.includes(path));
  if (answers.size >= KEPT_ANSWERS) answers.clear();
  answers.set(key, { files: [index, ...files], identity, edited });
  return edited;
}

function identityOf(files: readonly string[]): string {
  return files.map(lstatIfPresent).map(stampOf).join("\n");
}
