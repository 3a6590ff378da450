// Whether cost follows the job, and whether each stated limit is true. GROWTH, a regex, picks some of the rows.
import { messageOf } from "../../core/base/error.ts";
import { Project } from "../support/project.ts";
import { LIMITS } from "./growth/limits/mod.ts";
import { inputWith, maxima, NOT_FOUND, SETTINGS } from "./growth/maxima.ts";
import { PROGRAM_SIZES } from "./growth/program_sizes.ts";
import { stopDatabaseServers } from "./growth/programs.ts";
import { many } from "./growth/samples.ts";
import { MEMORY_CAP_MB } from "./growth/server.ts";
import { SIZES } from "./growth/sizes.ts";
import { Stage } from "./growth/stage.ts";
import { type Prepare, type Trial, trial } from "./growth/trial.ts";

const MAX_GROWTH = 12;
const MAX_HELD_MS = 250;
const MAX_REFUSAL_MS = 2000;
/** A shorter time is mostly noise, and counts as this. */
const LEAST_MS = 50;
/** Targets are in CPU time, so rows can share the machine. A process each, since setting a row up holds its thread. */
const WORKERS = 2;
const wanted = new RegExp(Deno.env.get("GROWTH") || "^(?!slow)");
const [claims] = Deno.args;

/** Whether no other worker has taken this row. */
function claim(name: string) {
  try {
    Deno.mkdirSync(`${claims}/${name}`);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

const ms = (time: number) => `${time.toFixed(0)} ms`;
const cost = ({ time, cpu, server }: Trial) =>
  server
    ? `${ms(time)} (${ms(cpu)} of CPU), ${server.memory.toFixed(0)} MB; ` +
      `a ping waited ${ms(server.ping)} (${ms(server.busy)} of CPU)`
    : ms(time);
const excerpt = (text: string) =>
  JSON.stringify(text.length > 500 ? `${text.slice(0, 250)}…${text.slice(-250)}` : text);

/** `measure` gives the targets that were missed, and the figures. */
async function row(what: string, size: number, measure: () => Promise<[Record<string, boolean>, string]>) {
  const name = what.replace("#", size.toLocaleString("en"));
  if (!wanted.test(name) || !claim(name)) return;
  const start = performance.now();
  try {
    const [misses, figures] = await measure();
    const missed = Object.keys(misses).filter((key) => misses[key]);
    const seconds = ((performance.now() - start) / 1000).toFixed(0);
    console.log(`${missed.length ? `MISS (${missed.join(", ")})` : "ok  "} ${name}: ${figures} [${seconds} s]`);
  } catch (error) {
    console.log(`FAIL ${name}: ${messageOf(error).slice(0, 1500)}`);
    Deno.exitCode = 1;
  }
}

function succeeded(result: Trial) {
  if (result.isError) throw new Error(excerpt(result.text));
  return result;
}

async function sized(prepare: Prepare, size: number) {
  using project = new Project();
  return succeeded(await trial(project, prepare, size, 10));
}

async function trySizes() {
  for (const [what, size, prepare] of [...SIZES, ...PROGRAM_SIZES]) {
    await row(what, size, async () => {
      const [usual, large] = [await sized(prepare, size), await sized(prepare, size * 10)];
      const [time, memory] = [large.cpu / Math.max(usual.cpu, LEAST_MS), large.server!.memory / usual.server!.memory];
      return [
        { time: time > MAX_GROWTH, memory: memory > MAX_GROWTH, held: large.server!.busy > MAX_HELD_MS },
        `${time.toFixed(1)}× CPU, ${memory.toFixed(1)}× memory. Then ${cost(large)}`,
      ];
    });
  }
}

async function tryLimits() {
  for (const [what, limit, prepare, { says, loses, within = 0, slow } = {}] of LIMITS) {
    await row(`${slow ? "slow " : ""}limit: ${what}`, limit, async () => {
      using project = new Project();
      const below = succeeded(await trial(project, prepare, limit - within));
      const isPast = ({ text, isError }: Trial) => says ? says.test(text) : loses ? !loses.test(text) : isError;
      if (isPast(below)) throw new Error(`Past the limit already: ${excerpt(below.text)}`);
      const above = await trial(project, prepare, limit + Math.max(1, within));
      if (!isPast(above) || /internal_error/.test(above.text)) throw new Error(`No limit: ${excerpt(above.text)}`);

      return [
        { refusal: !says && above.isError && above.cpu > MAX_REFUSAL_MS },
        `${cost(below)}. ${above.isError ? "Refused" : "Cut"} in ${ms(above.time)}`,
      ];
    });
  }
}

async function tryMaxima() {
  for (const [tool, all] of await maxima()) {
    await row(`maxima: ${tool}`, 0, async () => {
      using project = new Project();
      await using stage = new Stage(project);
      await SETTINGS[tool.split("_")[0]]?.(stage);
      const faults = [];
      let slowest = 0;
      for (const maximum of all) {
        const { path, most } = maximum;
        const below = await stage.attempt(tool, await inputWith(tool, maximum, most, stage));
        if (below.isError && !NOT_FOUND.test(below.text)) faults.push(`${path} of ${most}: ${excerpt(below.text)}`);
        const input = await inputWith(tool, maximum, most + 1, stage);
        const start = performance.now();
        const { text } = await stage.attempt(tool, input);
        slowest = Math.max(slowest, performance.now() - start);
        if (!/^Error \(invalid_input\)/.test(text) || !text.includes(String(most))) {
          faults.push(`${path} of ${most + 1}: ${excerpt(text)}`);
        }
      }
      if (faults.length) throw new Error(faults.join("\n     "));
      return [
        { refusal: slowest > MAX_REFUSAL_MS },
        `${all.map(({ path }) => path).join(", ")}. Refused in ${ms(slowest)}`,
      ];
    });
  }
}

if (!claims) {
  console.log(`A size: at ten times that, at most ${MAX_GROWTH}× the cost, and the server held for ${MAX_HELD_MS} ms.
A limit: with ${MEMORY_CAP_MB} MB a process it works, and more is refused in ${MAX_REFUSAL_MS} ms, or cut.
Maxima: the same for each in a tool's schema.`);
  using shared = new Project();
  const args = ["run", "-A", "--quiet", import.meta.filename!, shared.dir];
  const ends = await Promise.all(many(WORKERS, () => new Deno.Command(Deno.execPath(), { args }).spawn().status));
  Deno.exitCode = ends.every(({ success }) => success) ? 0 : 1;
} else {
  await trySizes();
  await tryLimits();
  await stopDatabaseServers();
  await tryMaxima();
}
