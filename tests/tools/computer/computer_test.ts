import assert from "node:assert/strict";
import { ifPresent } from "../../../core/os/paths.ts";
import { lacks, skipUnless } from "../../support/needs.ts";
import { pageExample, runPageExample } from "../../support/page_example.ts";
import { Project } from "../../support/project.ts";
import { startScreen } from "../../support/screen.ts";
import { until } from "../../support/wait.ts";
import { pngSize, serverFor } from "../browser/support.ts";

const PYTHON = "/usr/bin/python3";
const ignore =
  lacks("computer suite", "Xvfb", "openbox", "xterm", "xdotool", "import", "xwininfo", "xmodmap", PYTHON) ||
  skipUnless(new Deno.Command(PYTHON, { args: ["-c", "import tkinter"] }).outputSync().success, "computer suite", "Tk");

/** The middle of the red square, found in the image as a model would find it. */
function redSquareIn(project: Project, name: string) {
  const [width] = pngSize(Deno.readFileSync(project.path(name)));
  const { stdout: rgb } = new Deno.Command("convert", { args: [project.path(name), "-depth", "8", "rgb:-"] })
    .outputSync();
  const red = [];
  for (let i = 0; i < rgb.length; i += 3) if (rgb[i] > 200 && rgb[i + 1] < 60 && rgb[i + 2] < 60) red.push(i / 3);
  const mean = (values: number[]) => Math.round(values.reduce((a, b) => a + b) / values.length);
  return red.length
    ? { x: mean(red.map((it) => it % width)), y: mean(red.map((it) => Math.floor(it / width))) }
    : undefined;
}

Deno.test("the computer tools drive real programs under Xvfb", { ignore }, async (t) => {
  using project = new Project();
  await using screen = await startScreen();
  const { env } = screen;
  screen.start("openbox", "--sm-disable", "--startup", `touch ${project.path("managed")}`);
  await until("the window manager", () => ifPresent(() => Deno.statSync(project.path("managed"))));
  screen.start(PYTHON, `${import.meta.dirname}/pad.py`, project.path("events"));
  screen.start(
    "xterm",
    "-T",
    "Terminal — 日本",
    "-geometry",
    "60x10+50+50",
    "-e",
    "sh",
    "-c",
    'cat >"$0"',
    project.path("typed"),
  );
  const events = () =>
    (ifPresent(() => project.read("events")) ?? "").split("\n").slice(0, -1).map((it) => JSON.parse(it));
  const hits = (count: number) =>
    until(`hit ${count}`, () => events().filter(([kind]) => kind === "hit").length === count);

  await t.step("a model may look, and needs an allow rule to touch", async () => {
    await using computer = await serverFor("computer", project, { env });
    await until("both windows", async () => (await computer.reply("windows")).data.windows.length === 2);
    assert.match(await computer.fails("approval_required", "act", { action: "click", x: 1, y: 1 }), /rules.allow/);
    await computer.fails("approval_required", "windows", { focus: "Pad" });
  });

  await t.step("an ask rule puts looking behind approval too", async () => {
    project.configure({ rules: { ask: [{ tool: "computer" }] } });
    await using computer = await serverFor("computer", project, { env });
    for (const tool of ["screenshot", "windows"]) await computer.fails("approval_required", tool);
  });

  project.configure({ rules: { allow: [{ tool: "computer_act" }, { tool: "computer_windows" }] } });
  await using computer = await serverFor("computer", project, { env });
  const { ok, fails, reply } = computer;
  const look = async (input: object) => {
    const { data } = (await reply("screenshot", input)).content[1];
    project.write("seen.png", Uint8Array.fromBase64(data));
    return { size: pngSize(data), target: redSquareIn(project, "seen.png") };
  };

  await t.step("coordinates in a scaled, cropped or window screenshot click the right place", async () => {
    const whole = await until("the square", async () => await look({}).then((seen) => seen.target && seen));
    assert.deepEqual(whole.size, [1280, 720]);
    await ok("act", { action: "click", ...whole.target });
    await hits(1);
    const close = await look({ region: [whole.target!.x - 20, whole.target!.y - 60, 100, 80] });
    assert.deepEqual(close.size, [150, 120]);
    await ok("act", { action: "click", ...close.target });
    await hits(2);
    const window = await look({ window: "pad", max_size: 300 });
    assert.deepEqual(window.size, [300, 200]);
    await ok("act", { action: "click", ...window.target });
    await hits(3);
    assert.match(await fails("invalid_input", "act", { action: "click", x: 300, y: 5 }), /outside 300x200/);
    await fails("invalid_input", "screenshot", { region: [0, 0, 301, 10] });
    await fails("window_not_found", "screenshot", { window: "Nothing" });
    await fails("path_outside_workspace", "screenshot", { path: "../shot.png" });
  });

  await t.step("a batch moves, drags, scrolls and clicks with modifiers, and is checked before it starts", async () => {
    await until("the last click to end", () => events().filter(([kind]) => kind === "up").length === 3);
    const before = events().length;
    const click = { action: "click", x: 1000, y: 800, button: "right", modifiers: ["shift"] };
    await fails("invalid_input", "act", { space: "screen", steps: [click, { action: "press", key: "ctrl+Entr" }] });
    const { content } = await reply("act", {
      space: "screen",
      screenshot: true,
      steps: [
        click,
        { action: "drag", x: 1010, y: 810, to_x: 1100, to_y: 850 },
        { action: "scroll", dy: 2, modifiers: ["ctrl"] },
        { action: "double_click", button: "middle" },
        { action: "move", x: 1200, y: 860 },
      ],
    });
    assert.match(content[0].text, /The pointer is at 1200,860 /);
    assert.deepEqual(pngSize(content[1].data), [1280, 720]);
    await until("the events", () => events().length >= before + 7);
    assert.deepEqual(events().slice(before), [
      ["down", 3, 1000, 800, 1],
      ["down", 1, 1010, 810, 0],
      ["up", 1100, 850],
      ...Array(2).fill(["down", 5, 1100, 850, 4]),
      ...Array(2).fill(["down", 2, 1100, 850, 0]),
    ]);
  });

  await t.step("text and chords arrive exactly, in the window that was focused", async () => {
    const text = "--help $HOME 'Grüße' É 日本語 😀\n";
    assert.match(await ok("windows", { focus: "Terminal" }), /"Terminal — 日本" \(XTerm\) \S+ at \S+ \[focused\]/);
    await ok("act", { action: "type", text });
    await until("the line", () => ifPresent(() => project.read("typed"))?.endsWith("\n"));
    assert.equal(project.read("typed"), text);
    assert.match(await ok("windows", { focus: "Pad" }), /"Pad \\"ü\\"" \(Pad\) 600x400/);
    const steps = [{ action: "type", text: "Grüße\nab" }, { action: "press", key: "Backspace X ctrl++ ctrl+S" }];
    await ok("act", { steps });
    await until("the text", () => events().at(-1)[0] === "text");
    assert.deepEqual(events().slice(-2), [["zoom"], ["text", "Grüße\naX"]]);
    await fails("ambiguous_window", "windows", { focus: "a" });
  });

  await t.step("on the command line a screenshot's scale lasts until the next command", async () => {
    const hanzo = async (...args: string[]) => {
      const result = await project.json(["computer", ...args], { env });
      assert.ok(result.ok, result.error?.message);
      return result.data;
    };
    assert.equal((await hanzo("screenshot", "--max-size", "960")).path, "screen.png");
    const { x, y } = redSquareIn(project, "screen.png")!;
    await hanzo("act", "click", String(x), String(y));
    await hits(4);
    const { area } = await hanzo("screenshot", "part.png", "--region", "10,20,30,40", "--space", "screen");
    assert.deepEqual(area, { x: 10, y: 20, width: 30, height: 40 });
    await hanzo("act", "type", "é");
    await hanzo("act", "press", "ctrl+s");
    await until("the text", () => events().at(-1)[1] === "Grüße\naXé");
  });

  await t.step("the examples of docs/browser.md work", async () => {
    project.configure(JSON.parse(pageExample("browser.md", '"rules"')));
    await using allowed = await serverFor("computer", project, { env });
    screen.start("xterm", "-T", "Calculator", "-e", "sh", "-c", 'cat >"$0"', project.path("sum"));
    await until("the window", async () => (await allowed.ok("windows")).includes("Calculator"));
    await allowed.ok("act", { action: "move", x: 1, y: 1 });
    await runPageExample(project, "browser.md", "# needs an X11 display", env);
    await until("the sum", () => ifPresent(() => project.read("sum")) === "12*3\n");
  });
});

Deno.test("with no display the computer tools are unavailable", { ignore: Deno.build.os !== "linux" }, async () => {
  using project = new Project();
  for (const args of [["screenshot"], ["windows"], ["act", "click"]]) {
    const { code, error } = await project.json(["computer", ...args], { env: { DISPLAY: "" } });
    assert.deepEqual([code, error.code], [1, "unavailable"]);
    assert.match(error.message, /Xvfb/);
  }
});
