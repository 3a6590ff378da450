import { success } from "../../core/base/result.ts";
import type { Run } from "../command.ts";
import { stopKeepers } from "../keeper/client.ts";

export const stop: Run = async (_values, session) => {
  const pids = await stopKeepers((await session.runtime()).scope);
  return success({ text: pids.length ? `Stopped ${pids.join(", ")}.` : "No keeper is running here.", data: { pids } });
};
