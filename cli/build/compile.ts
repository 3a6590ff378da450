import { messageOf } from "../../core/base/error.ts";
import { runFlags, STAGE, step } from "./steps.ts";

/** Runs `deno compile`, and returns why it could not if it failed to download its base. */
export async function compile(assets: string, output: string): Promise<string | undefined> {
  const included = ["app", assets].map((folder) => `--include=${STAGE}/${folder}`);
  try {
    const args = ["compile", "--no-check", ...runFlags(), ...included, `--output=${output}`];
    await step(Deno.execPath(), [...args, `${STAGE}/app/main.js`]);
  } catch (error) {
    if (!/denort/.test(messageOf(error))) throw error;
    return "its base, denort, could not be downloaded";
  }
}
