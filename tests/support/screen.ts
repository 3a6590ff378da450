import assert from "node:assert/strict";

/** A screen of the test's own. Everything started on it ends with it. */
export async function startScreen(size = "1920x1080") {
  const args = ["-displayfd", "1", "-screen", "0", `${size}x24`, "-nolisten", "tcp", "-noreset"];
  const server = new Deno.Command("Xvfb", { args, stdout: "piped", stderr: "null" }).spawn();
  const reader = server.stdout.getReader();
  let number = "";
  while (!number.endsWith("\n")) {
    number += new TextDecoder().decode((await reader.read()).value ?? assert.fail("Xvfb ended"));
  }
  await reader.cancel();
  const env = { DISPLAY: `:${number.trim()}`, XAUTHORITY: "/dev/null", LC_ALL: "C.UTF-8" };
  const children = [server];
  return {
    env,
    start(program: string, ...args: string[]) {
      children.unshift(new Deno.Command(program, { args, env, stdout: "null", stderr: "null" }).spawn());
    },
    async [Symbol.asyncDispose]() {
      for (const child of children) await child[Symbol.asyncDispose]();
    },
  };
}
