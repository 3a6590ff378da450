import * as z from "zod/mini";
import { setting } from "../../core/kit/setting.ts";

const text = z.string().check(z.minLength(1));

export const databasesSection = setting(
  z.record(
    z.string(),
    z.union([
      text,
      z.strictObject({
        url: setting(text, "A SQLite path, or a postgres:// or mysql:// URL."),
        url_env: setting(text, "The environment variable that holds the URL."),
        read_only: setting(z.boolean(), "Refuse database_execute."),
      }),
    ]),
  ),
  "Databases by name: each a SQLite path, a URL or an object.",
);

declare module "../../core/kit/setting.ts" {
  interface PackageConfig {
    databases?: z.output<typeof databasesSection>;
  }
}
