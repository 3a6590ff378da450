// Whether cost follows the job, and whether each stated limit is true. GROWTH, a regex, picks some of the rows.
import { messageOf } from "../../core/base/error.ts";
import { LIMITS } from "./growth/limits.ts";
import { SIZES } from "./growth/sizes.ts";
import { MEMORY_CAP_MB, trial } from "./growth/trial.ts";

const MAX_GROWTH = 12;
const MAX_HELD_MS = 250;
const MAX_REFUSAL_MS = 2000;
/** A shorter time is mostly noise, and counts as this. */
const LEAST_MS = 50;
const wanted = new RegExp(Deno.env.get("GROWTH") ?? "");

type Trial = Awaited<ReturnType<typeof trial>>;
const ms = (time: number) => `${time.toFixed(0)} ms`;
const cost = ({ time, cpu, memory }: Trial) => `${ms(time)} (${ms(cpu)} of CPU), ${memory.toFixed(0)} MB`;
const held = ({ ping, busy }: Trial) => `a ping waited ${ms(ping)} (${ms(busy)} of CPU)`;

/** `measure` gives the targets that were missed, and the figures. */
async function row(what: string, size: number, measure: () => Promise<[Record<string, boolean>, string]>) {
  const name = what.replace("#", size.toLocaleString("en"));
  if (!wanted.test(name)) return;
  try {
    const [misses, figures] = await measure();
    const missed = Object.keys(misses).filter((key) => misses[key]);
    console.log(`${missed.length ? `MISS (${missed.join(", ")})` : "ok  "} ${name}: ${figures}`);
  } catch (error) {
    console.log(`FAIL ${name}: ${messageOf(error).slice(0, 300)}`);
    Deno.exitCode = 1;
  }
}

function succeeded(result: Trial) {
  if (result.isError) throw new Error(result.text);
  return result;
}

console.log(
  `At ten times the size: at most ${MAX_GROWTH}× the cost, and the server held for at most ${MAX_HELD_MS} ms`,
);
for (const [what, size, prepare] of SIZES) {
  await row(what, size, async () => {
    const usual = succeeded(await trial(prepare, size, 10));
    const large = succeeded(await trial(prepare, size * 10, 10));
    const [time, memory] = [large.cpu / Math.max(usual.cpu, LEAST_MS), large.memory / usual.memory];
    return [
      { time: time > MAX_GROWTH, memory: memory > MAX_GROWTH, held: large.busy > MAX_HELD_MS },
      `${time.toFixed(1)}× CPU, ${memory.toFixed(1)}× memory. Then ${cost(large)}; ${held(large)}`,
    ];
  });
}

console.log(`\nEach limit, with ${MEMORY_CAP_MB} MB a process: it works, and more is refused in ${MAX_REFUSAL_MS} ms`);
for (const [what, limit, prepare, reserve = 0] of LIMITS) {
  await row(`limit: ${what}`, limit, async () => {
    const below = succeeded(await trial(prepare, limit - reserve));
    const above = await trial(prepare, limit + 1);
    if (!above.isError || /internal_error/.test(above.text)) throw new Error(`Not refused: ${above.text}`);
    return [
      { refusal: above.cpu > MAX_REFUSAL_MS },
      `${cost(below)}; ${held(below)}. Refused in ${ms(above.time)}`,
    ];
  });
}
