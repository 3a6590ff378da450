import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const words = z.array(z.string().check(z.minLength(1)));

const server = z.strictObject({
  command: setting(words.check(z.minLength(1)), "The program and its arguments. It must speak LSP on stdio."),
  extensions: setting(words, "The files that it serves, such as zig."),
  language_id: setting(z.string(), "The protocol's name for the language. The extension by default."),
  root_markers: setting(words, "Files that mark a project's root folder."),
  env: setting(z.record(z.string(), z.string()), "Environment variables for the server."),
  initialization_options: setting(z.record(z.string(), z.unknown()), "Sent to the server when it starts."),
  settings: setting(z.record(z.string(), z.unknown()), "What the server gets when it asks for its configuration."),
  enabled: setting(z.boolean(), "false keeps a built-in server from being chosen."),
});

export const lspSection = setting(
  z.strictObject({
    servers: setting(z.record(z.string(), server), "Language servers to add, or changes to built-in ones, by name."),
    check_edits: setting(z.boolean(), "Report the errors that an edit introduces, when its server is running."),
  }),
  "Language servers.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    lsp?: z.output<typeof lspSection>;
  }
}
