import { type ErrorCode, HIDDEN, parseJson, redactText, ToolError } from "../../core/kit/tool.ts";
import type { Model } from "./model.ts";

/** An error as a provider sent it: in place of a stream, or inside one. */
export interface Refusal {
  status?: number;
  body: string;
  headers?: Record<string, string>;
}

/** A failure that may pass, so the request is worth repeating. */
export class PassingFailure extends ToolError {
  constructor(code: ErrorCode, message: string, readonly afterSeconds?: number) {
    super(code, message);
  }
}

type Subject = Pick<Model, "name" | "provider">;

const BAD_KEY = /API_KEY_INVALID|API key (not valid|expired)|authentication_error|invalid_api_key/i;
const NO_CREDIT = /insufficient_quota|credit balance is too low/i;
const TOO_LONG = new RegExp(
  "context_length_exceeded|exceed_context_size|prompt is too long|maximum context length|maximum model length|" +
    "exceeds? (the )?(available )?context|input token count.*exceeds|request_too_large|" +
    "context (size|length|window) (has been |was |is )?exceeded|input is too long|longer than the model's context",
  "i",
);
/** A provider that asks for a longer wait has run out of quota, and the caller is better told at once. */
const MAX_WAIT_SECONDS = 300;

/** Gives a provider's error the code that says what to do about it. */
export function providerFailure(subject: Subject, refusal: Refusal): ToolError {
  const { status = 0, body } = refusal;
  const explain = (what: string, remedy: string): string =>
    `${subject.name} ${what}${status ? ` (HTTP ${status})` : ""}: ${withoutKey(subject, detailOf(body))} ${remedy}`;
  if (status === 401 || status === 403 || BAD_KEY.test(body)) {
    const remedy = `Check ${subject.provider?.keyVariable ?? "the key"}.`;
    return new ToolError("authentication_failed", explain("refused the key", remedy));
  }
  if (status === 402 || NO_CREDIT.test(body)) {
    return new ToolError("quota_exceeded", explain("has no credit left", "Check the account's billing."));
  }
  if (status === 413 || (status !== 429 && saysTooLong(body))) {
    const remedy = "Send less, or use a model with a larger context.";
    return new ToolError("prompt_too_long", explain("cannot take a prompt this long", remedy));
  }
  if (status === 404) {
    return new ToolError("model_not_found", explain("was not found", "Check the base URL, or see llm_models."));
  }
  if (status !== 429 && status !== 408 && status < 500) {
    return new ToolError("provider_error", explain("rejected the request", "").trimEnd());
  }
  const wait = retryAfter(refusal);
  const code = status === 429 ? "rate_limited" : "provider_error";
  const remedy = `Try again ${wait ? `in ${Math.ceil(wait)}s` : "later"}.`;
  const message = explain(status === 429 ? "is rate-limited" : "failed", remedy);
  return (wait ?? 0) > MAX_WAIT_SECONDS ? new ToolError(code, message) : new PassingFailure(code, message, wait);
}

export function saysTooLong(body: string): boolean {
  return TOO_LONG.test(body);
}

/** Some servers echo the key that they refuse. */
export function withoutKey({ provider }: Subject, text: string): string {
  return redactText(provider?.key ? text.replaceAll(provider.key, HIDDEN) : text, 600);
}

/** The seconds that a provider asks for: in a header, as a number or a date, or in the body as Google does. */
export function retryAfter({ headers = {}, body }: Refusal, now = Date.now()): number | undefined {
  const header = headers["retry-after"]?.trim() || undefined;
  const readings = [
    parseFloat(headers["retry-after-ms"]) / 1000,
    Number(header),
    (Date.parse(header ?? "") - now) / 1000,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]),
  ];
  const seconds = readings.find(Number.isFinite);
  return seconds === undefined ? undefined : Math.max(0, seconds);
}

function detailOf(body: string): string {
  const parsed = [parseJson(body)].flat()[0] as { error?: { message?: unknown }; message?: unknown } | undefined;
  const detail = parsed?.error?.message ?? parsed?.message ?? parsed?.error;
  const text = (typeof detail === "string" ? detail : body).trim().replace(/\s+/g, " ") || "It gave no reason";
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
