import * as z from "zod/mini";
import { setting } from "../setting.ts";

const rule = z.strictObject({
  tool: setting(z.string().check(z.minLength(1)), "A tool or a package."),
  command: setting(z.string().check(z.regex(/\S/)), "The words that a command starts with, such as `git push`."),
}).check(z.refine((it) => it.tool !== undefined || it.command !== undefined, "needs a tool, a command or both"));

export const rulesSection = z.strictObject({
  allow: setting(z.array(rule), "Runs without asking. A command stays in the sandbox."),
  ask: setting(z.array(rule), "Always asks first. This beats allow."),
  deny: setting(z.array(rule), "Never runs. This beats both."),
});
