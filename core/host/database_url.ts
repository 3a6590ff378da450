import { ToolError } from "../tool/error.ts";

/** Parses a server's URL. The error never repeats it, since it may hold a password. */
export function parseDatabaseUrl(text: string): URL {
  // A socket's URL may have a user and no host, which `URL` refuses.
  const url = URL.parse(text) ?? URL.parse(text.replace("@/", "@localhost/"));
  // An unescaped `/`, `?` or `#` in a password moves the rest of it out of the authority.
  const misread = url && !url.password && /\/\/[^/:@]*:[^@]*@/.test(text) && !/:@/.test(text);
  if (url && !misread && !url.hash) return url;
  const form = "SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode / ? # and % in the password";
  throw new ToolError("invalid_input", `The database URL cannot be read. Write it as ${form}.`);
}

export function decodeUrlPart(part: string): string {
  return part.replace(/(?:%[\da-f]{2})+/gi, (run) => {
    return new TextDecoder().decode(Uint8Array.fromHex(run.replaceAll("%", "")));
  });
}

export function passwordOf(url: URL): string {
  return url.searchParams.get("password") ?? decodeUrlPart(url.password);
}

/** The URL as results and errors name it: without its password or options. */
export function displayUrl(url: URL): string {
  return `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}`;
}
