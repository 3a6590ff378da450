import type { Duplex } from "node:stream";
import { Pace } from "../../core/kit/tool.ts";

/** A socket hands over megabytes of rows in one turn, so this makes it rest. It returns what ends that. */
export function paceReading(socket: Duplex): () => void {
  const pace = new Pace();
  let resting = false;
  const resume = (): void => {
    if (resting) socket.resume();
    resting = false;
  };
  const restIfDue = (): void => {
    if (resting || !pace.due) return;
    resting = true;
    socket.pause();
    void pace.rest().then(resume);
  };
  socket.on("data", restIfDue);
  return () => {
    socket.off("data", restIfDue);
    resume();
  };
}
