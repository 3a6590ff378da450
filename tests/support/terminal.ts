import { commandText } from "../../core/policy/shell_words.ts";
import { HANZO, type Project } from "./project.ts";
import { until } from "./wait.ts";

export const KEYS = { up: "\x1b[A", down: "\x1b[B", enter: "\r", interrupt: "\x03" };

/** Runs hanzo on a terminal of its own, through the system's `script`. Its stdout goes to a file. */
export function onTerminal(project: Project, args: string[]) {
  const stdout = `${project.root}/stdout-${crypto.randomUUID()}`;
  const line = `stty cols 200 rows 50; exec ${commandText([HANZO, ...args])} >${commandText([stdout])}`;
  const words = Deno.build.os === "darwin" ? ["-q", "/dev/null", "/bin/sh", "-c", line] : ["-qefc", line, "/dev/null"];
  const child = project.spawn(words, { env: { TERM: "xterm", SHELL: "/bin/sh" } }, "script");
  const keyboard = child.stdin.getWriter();
  let screen = "";
  let seen = 0;
  let ended = false;
  const shown = child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (screen += text) }));
  const finished = Promise.all([child.status, shown, child.stderr.cancel()]).finally(() => ended = true);
  return {
    /** Waits for text that comes after the last that was waited for, and then types. */
    async on(text: string, ...keys: string[]) {
      await until(`"${text}" on the terminal`, () => ended || screen.includes(text, seen));
      if (!screen.includes(text, seen)) throw new Error(`"${text}" was never shown:\n${screen}`);
      seen = screen.indexOf(text, seen) + text.length;
      for (const key of keys) await keyboard.write(new TextEncoder().encode(key));
    },
    async result() {
      const [{ code }] = await finished;
      return { code, screen, stdout: Deno.readTextFileSync(stdout) };
    },
    async [Symbol.asyncDispose]() {
      if (!ended) child.kill();
      await Promise.allSettled([finished, keyboard.close()]);
    },
  };
}
