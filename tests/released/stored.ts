// The place in which the first release stored its data, and the questions that it answered about it.
import { mkdirSync, rmSync } from "node:fs";
import { Project, ROOT } from "../support/project.ts";

export const FIXTURES = `${ROOT}/tests/fixtures/released`;
/** Records are filed under their workspace's path, so they open only at the path where they were written. */
const PLACE = "/tmp/hanzo-released";

/** A project at that path. Test runs take turns at it. */
export async function storedProject() {
  const lock = Deno.openSync("/tmp");
  await lock.lock(true);
  rmSync(PLACE, { recursive: true, force: true });
  mkdirSync(`${PLACE}/work`, { recursive: true });
  using usual = new Project();
  const [dir, home] = [`${PLACE}/work`, `${PLACE}/home`];
  const { HANZO_CACHE_DIR, HANZO_KEEPER_IDLE } = usual.env;
  // A graph's record covers the environment, so it must be the same on every machine.
  const env = { PATH: "/usr/bin:/bin", HOME: PLACE, USER: "ada", HANZO_HOME: home, HANZO_CACHE_DIR, HANZO_KEEPER_IDLE };
  const project: Project = Object.assign(Object.create(Project.prototype), { root: PLACE, dir, home, env });
  return Object.assign(project, {
    async [Symbol.asyncDispose]() {
      using _lock = lock;
      await project.run(["keeper", "stop"]);
      project[Symbol.dispose]();
    },
  });
}

export const GRAPH = {
  shell: "sh",
  commands: [{ id: "copy", run: "cp in.txt out.txt", inputs: ["in.txt"], outputs: ["out.txt"] }],
};

/** Ids and times that the release chose stand in its answers, in `answers.json`. */
export async function ask(project: Project, questions: string[][], flags: string[] = []) {
  const answers = [];
  for (const question of questions) {
    const { ok, data, error } = await project.json([...question, ...flags]);
    if (!ok) throw new Error(`hanzo ${question.join(" ")}: ${error.message}`);
    answers.push({ question, data });
  }
  return answers;
}
