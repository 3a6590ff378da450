// Stricli takes `--flag=`, `--flag=two\nlines` and `-j4` for arguments, so they are respelt before it sees them.

/** No real argument can hold it. */
const MARK = "\0";

/** Respells each value that is attached to one of the flags, such as `--limit` or `-j`. `restore` undoes that. */
export function protectValues(args: readonly string[], valueFlags: readonly string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return args.map((arg, index) => {
    if (index >= end || valueFlags.includes(args[index - 1])) return arg;
    const [, flag, value] = /^(--[\w-]+)=([^]*)$/.exec(arg) ?? /^(-[a-zA-Z])(?!$)=?([^]*)$/.exec(arg) ?? [];
    if (!valueFlags.includes(flag)) return arg;
    return `${flag}=${/^.+$/.test(value) ? value : MARK + encodeURIComponent(value)}`;
  });
}

export function restore(value: string): string {
  return value.startsWith(MARK) ? decodeURIComponent(value.slice(1)) : value;
}
