// An agent's system prompt: hanzo's own instructions, the user's, and the project's AGENTS.md files.
import { decodeDocument, Files } from "../../../core/kit/files.ts";
import { fairShare } from "../../../core/kit/processes.ts";
import { PermissionManager } from "../../../core/kit/runtime.ts";
import { childOf, isWithin, parentOf, realPath, relativeWithin, statIfPresent } from "../../../core/kit/system.ts";
import { byteLength, characterStart, messageOf, type Scope } from "../../../core/kit/tool.ts";
import { LIMITS } from "./limits.ts";

interface Situation {
  /** A host's instructions, in place of hanzo's. */
  own?: string;
  schema?: object;
  worktree?: { scope: Scope; branch: string };
}

type Warn = (message: string) => void;

const CONDUCT = "You are an agent with one task, and nobody watches as you work. Use the tools to do it. " +
  "Check your work, by running the tests where there are any. " +
  "If a call is refused, do not look for a way around the refusal.";
const REPORT =
  "End with a short report of what you did, what you checked and what is left undone: only that report is passed on.";
const PROJECT = "The project's instructions follow, from its root down. Where they disagree, the later one wins. " +
  "A folder below the workspace may have an AGENTS.md of its own: read it before you change files there.";
const MAX_FILE_BYTES = 16 * 1024 * 1024;

export function systemPrompt(scope: Scope, { own, schema, worktree }: Situation, warn: Warn): string {
  return [
    own ?? (schema ? CONDUCT : `${CONDUCT} ${REPORT}`),
    scope.settings.agent?.system_prompt,
    projectInstructions(scope, warn),
    `The workspace is ${(worktree?.scope ?? scope).workspace}.`,
    worktree && `It is in a git worktree of your own, on the branch ${worktree.branch}, and began with only the ` +
      "project's committed files. Stay in it. What you leave there is committed for you when you end.",
    schema && `Your final answer must be nothing but JSON that fits this JSON Schema: ${JSON.stringify(schema)}`,
  ].filter(Boolean).join("\n\n");
}

/** The nearest folder at or above this one that has a `.git`. */
export function repositoryRoot(folder: string): string | undefined {
  if (statIfPresent(childOf(folder, ".git"))) return folder;
  return folder === "/" ? undefined : repositoryRoot(parentOf(folder));
}

function projectInstructions(scope: Scope, warn: Warn): string | undefined {
  const limit = scope.settings.agent?.max_instruction_bytes ?? LIMITS.max_instruction_bytes;
  if (limit === 0) return undefined;
  const root = repositoryRoot(scope.workspace) ?? scope.workspace;
  const folders = [scope.workspace];
  while (folders[0] !== root) folders.unshift(parentOf(folders[0]));
  const files = folders.flatMap((folder) => {
    const path = childOf(folder, "AGENTS.md");
    const name = relativeWithin(root, path);
    try {
      const text = readInstructions(path, root, scope)?.trim();
      return text ? [{ name, text }] : [];
    } catch (error) {
      warn(`${name} was left out of the agent's instructions: ${messageOf(error)}`);
      return [];
    }
  });
  if (!files.length) return undefined;
  // Each file gets its share, so that a long one at the root cannot crowd out the workspace's own.
  const share = fairShare(files.map(({ text }) => byteLength(text)), limit);
  const shown = files.map(({ name, text }) => {
    const bytes = new TextEncoder().encode(text);
    if (bytes.length > share) {
      const kept = bytes.subarray(0, characterStart(bytes, share, -1));
      const cut = `${name} was cut after ${kept.length} of its ${bytes.length} bytes`;
      warn(`${cut}. Raise agent.max_instruction_bytes to give agents more.`);
      text = `${new TextDecoder().decode(kept)}\n[${cut}.]`;
    }
    return `<instructions path=${JSON.stringify(name)}>\n${text}\n</instructions>`;
  });
  return [PROJECT, ...shown].join("\n\n");
}

function readInstructions(path: string, root: string, scope: Scope): string | undefined {
  if (!statIfPresent(path)) return undefined;
  // The repository's root may lie above the workspace. In one that someone else wrote, the file may link to a secret.
  const { allowedPaths, denyPatterns } = scope.permissions;
  const permissions = new PermissionManager({ base: root, allowedPaths: [root, ...allowedPaths], denyPatterns });
  const real = realPath(path, root);
  const isHidden = scope.settings.sandbox_policy.deny_read?.some((it) => isWithin(realPath(it, scope.workspace), real));
  if (isHidden || scope.permissions.isDenied(real) || !permissions.isPathAllowed(path)) {
    throw new Error("it is denied, or leads out of the repository.");
  }
  const files = new Files({ ...scope, permissions }, new AbortController().signal);
  return decodeDocument(files.readBytes(path, MAX_FILE_BYTES), "It").replaceAll("\r\n", "\n");
}
