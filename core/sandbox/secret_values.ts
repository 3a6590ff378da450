// The values that the guard masks.
import { knownSecrets, SECRET_NAME } from "../base/redact.ts";
import { type Environment, userEnvironment } from "../os/environment.ts";
import { nameOf } from "../os/paths.ts";
import { smallFile } from "./git_files.ts";
import type { Finding } from "./tree_scan.ts";

const MIN_LENGTH = 12;
const SHORT_SECRET_NAME = /(^|_)(KEYS?|PASS|PAT|AUTH|SALT|DSN)(_|$)|.PWD$/i;
const NOT_SECRET_NAME = /^(OLDPWD|GIT_CONFIG_KEY_\d+)$/;
/** Such a variable says where a secret lies. */
const PLACE_NAME = /_(FILE|PATH|DIR|SOCK|CREDENTIALS)$/i;

/** The variables of each denied dotenv file. */
export async function dotenvVariables(findings: readonly Finding[]): Promise<[path: string, Environment][]> {
  const files = findings.filter(({ kind, path }) => kind === "denied" && /\.env|^\.secrets$/.test(nameOf(path)))
    .map(({ path }) => [path, smallFile(path)] as const).filter(([, text]) => text);
  if (!files.length) return [];
  const { parseEnv } = await import("node:util");
  return files.map(([path, text]) => [path, parseEnv(text!.replace(/^\uFEFF/, "")) as Environment]);
}

/** Values under secret-like names, and the passwords in addresses. From now on the log hides them too. */
export async function secretValues(findings: readonly Finding[]): Promise<string[]> {
  const files = (await dotenvVariables(findings)).map(([, variables]) => variables);
  const entries = [userEnvironment(), ...files].flatMap((it) => Object.entries(it));
  const values = entries.flatMap(([name, value]) => [
    // A terminal ends lines with CRLF, and a filter may print only some of them.
    ...isSecret(name, value) ? [value, ...value.split(/\r?\n/)] : [],
    /:\/\/[^\s/:@]*:([^\s/]+)@/.exec(value)?.[1] ?? "",
  ]);
  const secrets = [...new Set(values.filter((value) => value.length >= MIN_LENGTH))];
  for (const value of secrets) knownSecrets.add(value);
  return secrets;
}

function isSecret(name: string, value: string): boolean {
  if (NOT_SECRET_NAME.test(name) || (PLACE_NAME.test(name) && /^[/.~]/.test(value))) return false;
  return SECRET_NAME.test(name) || SHORT_SECRET_NAME.test(name);
}
