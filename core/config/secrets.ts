import { HIDDEN, redactText, SECRET_NAME } from "../base/redact.ts";

/** `${NAME}`, alone or after a word such as Bearer, names a secret without holding it. */
const REFERENCE = /^(\w+ )?\$\{\w+\}$/;

/** A copy of a config value that is safe to print. `path` is the keys that lead to it. */
export function withoutSecrets(value: unknown, path: readonly string[] = []): unknown {
  if (Array.isArray(value)) {
    const afterSecretFlag = (index: number) => /^-[\w-]+$/.test(value[index - 1]) && isSecretName(value[index - 1]);
    return value.map((item, index) => afterSecretFlag(index) ? HIDDEN : withoutSecrets(item, path));
  }
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, withoutSecrets(it, [...path, key])]));
  }
  if (typeof value !== "string" || REFERENCE.test(value)) return value;
  const isSecret = path.at(-2) === "env" || path.at(-2) === "headers" || isSecretName(path.at(-1) ?? "");
  return isSecret ? HIDDEN : redactText(value, Infinity);
}

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !name.endsWith("_env");
}
