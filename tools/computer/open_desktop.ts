import { type ToolContext, ToolError } from "../../core/kit/tool.ts";
import type { Desktop } from "./desktop.ts";
import { MacDesktop } from "./macos.ts";
import { X11Desktop } from "./x11.ts";

/** There is one mouse and one keyboard, so calls take turns. */
class Turns {
  last: Promise<unknown> = Promise.resolve();
  close(): void {}
}

export function withDesktop<T>(context: ToolContext, work: (desktop: Desktop) => Promise<T>): Promise<T> {
  const turns = context.runtime.service("desktop turns", () => new Turns());
  const result = turns.last.then(async () => await work(await openDesktop(context)));
  turns.last = Promise.allSettled([result]);
  return result;
}

async function openDesktop(context: ToolContext): Promise<Desktop> {
  if (Deno.build.os === "darwin") return new MacDesktop(context);
  if (Deno.build.os === "linux") return await X11Desktop.open(context);
  throw new ToolError("unavailable", `The computer tools need X11 or macOS, and this is ${Deno.build.os}.`);
}
