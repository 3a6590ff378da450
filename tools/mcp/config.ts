import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

/** A proxied tool is SERVER__TOOL, so a server's name has no "__" and does not end in "_". */
export const SERVER_NAME = /^(?=.{1,32}$)[A-Za-z][A-Za-z\d-]*(_[A-Za-z\d-]+)*$/;
export const SERVER_NAME_RULE = 'a name is a letter and up to 31 more letters, digits, "-" or inner single "_"';

const texts = z.record(z.string(), z.string());

const server = z.strictObject({
  command: setting(z.string().check(z.minLength(1)), "The program of a stdio server."),
  args: setting(z.array(z.string()), "Its arguments."),
  env: setting(texts, "Variables to give it. ${NAME} in a value is read from hanzo's environment."),
  url: setting(z.string().check(z.regex(/^https?:\/\//)), "In place of command: a Streamable HTTP endpoint."),
  headers: setting(texts, "Headers to send. ${NAME} in a value is read from hanzo's environment."),
  enabled: setting(z.boolean(), "false keeps the entry and offers none of its tools."),
});

export const mcpServersSection = setting(
  z.record(z.string().check(z.regex(SERVER_NAME, SERVER_NAME_RULE)), server),
  "Other MCP servers to offer under this policy, by name.",
);

export type ServerEntry = z.output<typeof server>;

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    mcp_servers?: z.output<typeof mcpServersSection>;
  }
}
