export const HIDDEN = "[redacted]";
export const SECRET_NAME = /passw|passphrase|secret|token|api[-_]?key|private[-_]?key|authorization|cookie|credential/i;
/** Inputs that carry a user's data and tell nothing about the call. */
const PAYLOAD_NAME = /^(content|old_string|new_string|patch|text|source|data|json|sql|params|value|fields|input|env)$/;
const SECRET_FORMS: [RegExp, string][] = [
  [/(\/\/[^\s/:@]*:)\S*@/g, `$1${HIDDEN}@`],
  [/\b(Bearer|Basic) +[\w.~+/=-]{6,}/gi, `$1 ${HIDDEN}`],
  [/((?:passw(?:or)?d|secret|token|key)\w{0,20}["']?\s?[=:]\s?)("[^"]*"|'[^']*'|[^\s&"']+)/gi, `$1${HIDDEN}`],
  [/(--[\w-]{0,20}(?:password|secret|token|key) )\S+/gi, `$1${HIDDEN}`],
  [/\b(?:sk-|gh[pousr]_|github_pat_|xox[abp]-|AKIA|AIza|hf_)[\w-]{12,}/g, HIDDEN],
];
const MAX_ITEMS = 20;
const MAX_DEPTH = 4;

/** The values that the guard has found in this process. */
export const knownSecrets: Set<string> = new Set();

/** The text with those values hidden. */
export function withoutKnownSecrets(text: string): string {
  for (const value of knownSecrets) text = text.replaceAll(value, HIDDEN);
  return text;
}

/** Hides what looks like a secret, and shortens the text. */
export function redactText(text: string, maxLength = 300): string {
  text = withoutKnownSecrets(text);
  // Most inputs are short names, and compiling the patterns is a noticeable part of a start.
  if (text.length <= maxLength && !/[\s:=]|[\w-]{15}/.test(text)) return text;
  // Cutting first bounds the work; the margin keeps a secret at the cut recognisable.
  const hidden = SECRET_FORMS.reduce((it, [form, by]) => it.replace(form, by), text.slice(0, maxLength + 1000));
  return hidden.length > maxLength ? `${hidden.slice(0, maxLength)}…` : hidden;
}

/** In a database's address that is not a URL, there is no telling where the password lies. */
function isSecret(key: string, value: unknown): boolean {
  const isOddAddress = key === "database" && typeof value === "string" && /[@=]/.test(value) && !value.includes("://");
  return isOddAddress || SECRET_NAME.test(key);
}

/** A small copy of a value that is safe to log. */
export function redact(value: unknown, depth = 0): unknown {
  if (typeof value === "string") return redactText(value);
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH || ArrayBuffer.isView(value)) return "…";
  if (Array.isArray(value)) return value.slice(0, MAX_ITEMS).map((item) => redact(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value).slice(0, MAX_ITEMS).map(([key, item]) => [
      key.slice(0, 100),
      isSecret(key, item) ? HIDDEN : PAYLOAD_NAME.test(key) ? "…" : redact(item, depth + 1),
    ]),
  );
}
