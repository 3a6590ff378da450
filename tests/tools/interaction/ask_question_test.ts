import assert from "node:assert/strict";
import { problemWithAnswer, problemWithQuestion, Runtime, suspendOnQuestions } from "../../../core/mod.ts";
import { AskQuestionTool } from "../../../tools/interaction/ask_question.ts";
import { connectAsking } from "../../support/asking.ts";
import { CLIENTS } from "../../support/mcp.ts";
import { lacks } from "../../support/needs.ts";
import { Project } from "../../support/project.ts";
import { KEYS, onTerminal } from "../../support/terminal.ts";

const options = ["a", "b", "c"].map((value) => ({ value, label: `Option ${value}` }));
const QUESTIONS = [
  { kind: "confirm" },
  { kind: "single_choice", options, allow_custom: true },
  { kind: "multiple_choice", options, max_selections: 2 },
  { kind: "text", min_length: 2 },
  { kind: "number", minimum: 0, step: 0.1 },
  { kind: "date", maximum: "2030-01-01" },
  { kind: "scale", minimum: 1, maximum: 5 },
  { kind: "ranking", options },
].map((it) => ({ id: it.kind, prompt: `Which ${it.kind}?`, ...it }));
const ANSWERS = {
  confirm: false,
  single_choice: "own",
  multiple_choice: ["a", "b"],
  text: "hi",
  number: 0.3,
  date: "2028-02-29",
  scale: 4,
  ranking: ["c", "a"],
};

for (const kind of CLIENTS) {
  Deno.test(`${kind}: all eight kinds are asked in a form, and a wrong answer is asked again`, async () => {
    using project = new Project();
    await using server = await connectAsking(project, { kind, args: ["--tools", "interaction", "--structured"] });
    const { single_choice: custom, ...rest } = ANSWERS;
    const content = { ...rest, "single_choice.other": custom, ranking: "3, 1" };
    server.replies.push({ action: "accept", content: { ...content, scale: 4.5 } }, { action: "accept", content });
    const { data, text } = await server.call("ask_question", { questions: QUESTIONS });
    assert.deepEqual(data, { status: "answered", answers: ANSWERS });
    assert.match(text, /^ranking: \["c","a"\]$/m);
    assert.match(server.forms[1].message, /"Which scale\?" must be 1 plus steps of 1/);
    assert.equal((await server.call("ask_question", { questions: QUESTIONS })).data.status, "cancelled");
  });
}

Deno.test("all eight kinds are asked on a terminal", { ignore: lacks("terminal", "script") }, async () => {
  using project = new Project();
  const { up, down, enter } = KEYS;
  await using terminal = onTerminal(project, [
    "interaction",
    "ask",
    "--json",
    "--questions",
    JSON.stringify(QUESTIONS),
  ]);
  await terminal.on("Which confirm?", down, enter);
  await terminal.on("Which single_choice?", up, enter);
  await terminal.on("Your answer", "own", enter);
  await terminal.on("Which multiple_choice?", " ", down, " ", enter);
  await terminal.on("Which text?", "hi", enter);
  await terminal.on("Which number?", "many", enter);
  await terminal.on("must be a number");
  await terminal.on("Which number?", "0.3", enter);
  await terminal.on("Which date?", "2028-02-29", enter);
  await terminal.on("Which scale?", "4", enter);
  await terminal.on("Which ranking?", "3 1", enter);
  assert.deepEqual(JSON.parse((await terminal.result()).stdout).data, { status: "answered", answers: ANSWERS });
});

Deno.test("a library host gets the call suspended, and resumes or cancels it", async () => {
  using project = new Project();
  await using runtime = new Runtime({ tools: [AskQuestionTool], workspace: project.dir, home: project.home });
  const begin = () => suspendOnQuestions((caller) => runtime.invoke("ask_question", { questions: QUESTIONS }, caller));
  const first = await begin();
  assert.deepEqual([first.status, first.request.questions], ["waiting", QUESTIONS]);
  const second = await first.resume({ status: "answered", answers: { ...ANSWERS, extra: 1 } });
  assert.match(second.request.problem, /no question "extra"/);
  await assert.rejects(first.resume({ status: "cancelled" }), /already been answered/);
  assert.deepEqual((await second.resume({ status: "answered", answers: ANSWERS })).outcome.data.answers, ANSWERS);
  assert.equal((await (await begin()).cancel()).error.code, "cancelled");
});

Deno.test("with nobody to ask, or with a faulty question, the call fails at once", async () => {
  using project = new Project();
  assert.equal((await project.call("ask_question", { questions: QUESTIONS })).error.code, "unavailable");
  const twice = await project.call("ask_question", { questions: [QUESTIONS[0], QUESTIONS[0]] });
  assert.deepEqual([twice.code, twice.error.code], [2, "invalid_question"]);
});

Deno.test("faulty questions and answers are named", () => {
  const faulty = [
    { kind: "confirm", options },
    { kind: "ranking" },
    { kind: "single_choice", options: [options[0], options[0]] },
    { kind: "multiple_choice", options, min_selections: 4 },
    { kind: "scale", minimum: 1 },
    { kind: "number", minimum: 2, maximum: 1 },
    { kind: "date", minimum: 2020 },
    { kind: "text", default: 1 },
  ];
  for (const question of faulty) assert.ok(problemWithQuestion(question), JSON.stringify(question));
  const wrong = {
    confirm: ["yes"],
    single_choice: [" ", 1],
    multiple_choice: [[], ["a", "a"], ["a", "b", "c"], ["z"], "a"],
    text: ["😀", "a\nb"],
    number: [-1, 0.25, NaN, "1"],
    date: ["2027-02-29", "2031-01-01"],
    scale: [6, 1.5],
    ranking: [["a", "z"]],
  };
  for (const question of QUESTIONS) {
    for (const answer of [undefined, ...wrong[question.id]]) {
      assert.ok(problemWithAnswer(question, answer), `${question.id}: ${answer}`);
    }
    assert.equal(problemWithAnswer({ ...question, required: false }, undefined), undefined);
  }
});
