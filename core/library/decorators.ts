import { Deadline } from "../base/deadline.ts";
import { messageOf, passedOn, ToolError, toToolError } from "../base/error.ts";
import { type RetryOptions, withRetries } from "../base/retry.ts";
import { timeoutFor } from "../call/timeouts.ts";
import { hanzoHome } from "../os/environment.ts";
import { logCall, logFolder } from "../os/log.ts";
import { ToolContext } from "../tool/context.ts";

type Work<This, Args extends unknown[], Result> = (this: This, ...args: Args) => Promise<Result>;

/** Serves as `@decorator` on an async method and as `decorator(fn)` on an async function. */
export type Wrapper = <This, Args extends unknown[], Result>(
  work: Work<This, Args, Result>,
  decoratorContext?: unknown,
) => Work<This, Args, Result>;

type Around = <Result>(proceed: (args: unknown[]) => Promise<Result>, args: unknown[]) => Promise<Result>;

function wrapper(around: Around): Wrapper {
  return <This, Args extends unknown[], Result>(work: Work<This, Args, Result>) =>
    function (this: This, ...args: Args): Promise<Result> {
      return around((given) => work.apply(this, given as Args), args);
    };
}

function contextIn(args: unknown[]): ToolContext | undefined {
  return args.find((arg) => arg instanceof ToolContext);
}

function signalIn(args: unknown[]): AbortSignal | undefined {
  return contextIn(args)?.signal ?? args.find((arg) => arg instanceof AbortSignal);
}

/**
 * Fails with `timeout` after that many seconds; `HANZO_TIMEOUT_<NAME>` wins over the argument.
 * A `ToolContext` or `AbortSignal` among the arguments is replaced by one that aborts then, which stops the work.
 */
export function autoTimeout(name: string, timeout?: number | { timeout: number }): Wrapper {
  return wrapper((proceed, args) => {
    const context = contextIn(args);
    const names = context ? [name, context.call.tool.package] : [name];
    const own = typeof timeout === "object" ? timeout.timeout : timeout;
    const seconds = timeoutFor(names, context?.settings.timeouts ?? {}, own);
    const deadline = new Deadline(name, seconds, [signalIn(args)], context?.commits);
    const { signal } = deadline;
    const bound = args.map((arg) =>
      arg instanceof ToolContext ? arg.with({ signal }) : arg instanceof AbortSignal ? signal : arg
    );
    return deadline.run(() => proceed(bound));
  });
}

/** Logs an unexpected error and rethrows it as a `ToolError` that points to the log. */
export function withErrorLogging(name: string): Wrapper {
  return wrapper(async (proceed, args) => {
    try {
      return await proceed(args);
    } catch (thrown) {
      const context = contextIn(args);
      const home = context?.scope.home ?? hanzoHome();
      const error = toToolError(thrown);
      // Inside a call, `invoke` writes the one log entry.
      if (!context) logCall(home, { tool: name, input: args, error });
      if (thrown instanceof ToolError) throw thrown;
      const message = `Error executing tool '${name}': ${error.message}. The log is in ${logFolder(home)}.`;
      throw passedOn(error, message, { cause: thrown });
    }
  });
}

const DISCONNECTED = /^(BrokenPipe|BadResource|NotConnected|Connection(Reset|Aborted|Refused)|EPIPE|ECONN[A-Z]+)$/;

export function isDisconnection(error: unknown): boolean {
  if (!(error instanceof Error) || error instanceof ToolError) return false;
  const { code } = error as { code?: unknown };
  return DISCONNECTED.test(error.name) || DISCONNECTED.test(String(code)) ||
    /connection (closed|reset)|not connected|broken pipe/i.test(error.message);
}

/** Turns a dropped connection into the error `connection_closed`, and lets every other error through. */
export const handleConnectionErrors: Wrapper = wrapper(async (proceed, args) => {
  try {
    return await proceed(args);
  } catch (error) {
    if (!isDisconnection(error)) throw error;
    throw new ToolError("connection_closed", `The connection was lost: ${messageOf(error)}`, { cause: error });
  }
});

/** Tries again with exponential backoff: 3 attempts, 1 second and a factor of 2 by default. */
export function retry(maxAttempts?: number | RetryOptions, delay?: number, backoff?: number): Wrapper {
  const options = typeof maxAttempts === "object" ? maxAttempts : { maxAttempts, delay, backoff };
  return wrapper((proceed, args) => withRetries(() => proceed(args), { signal: signalIn(args), ...options }));
}
