import * as z from "zod";
import { targetFields } from "./targets.ts";

const TARGET = ["ref", "selector"];
const POINT = [...TARGET, "x", "y"];

/** The inputs that each action takes. */
const TAKES = {
  click: [...POINT, "button", "modifiers"],
  double_click: [...POINT, "button", "modifiers"],
  hover: POINT,
  focus: TARGET,
  fill: [...TARGET, "text", "fields", "submit"],
  type: [...TARGET, "text", "submit"],
  press: [...TARGET, "key", "text"],
  select: [...TARGET, "text", "values"],
  check: TARGET,
  uncheck: TARGET,
  drag: [...POINT, "to", "dx", "dy"],
  drop: [...TARGET, "paths", "data"],
  scroll: [...POINT, "dx", "dy"],
  upload: [...TARGET, "paths", "path"],
  download: [...TARGET, "path"],
  accept: ["text"],
  dismiss: [],
} satisfies Record<string, string[]>;

export type Action = keyof typeof TAKES;

/** An action needs at least one input from each of its lists. */
const NEEDS: Partial<Record<Action, string[][]>> = {
  click: [[...TARGET, "x"]],
  double_click: [[...TARGET, "x"]],
  hover: [[...TARGET, "x"]],
  focus: [TARGET],
  fill: [[...TARGET, "fields"], ["text", "fields"]],
  type: [["text"]],
  press: [["key", "text"]],
  select: [TARGET, ["text", "values"]],
  check: [TARGET],
  uncheck: [TARGET],
  drag: [[...TARGET, "x"], ["to", "dx", "dy"]],
  drop: [TARGET, ["paths", "data"]],
  scroll: [[...TARGET, "dx", "dy"]],
  upload: [["paths", "path"]],
};

/** A step takes at most one input from each of these lists. */
const RIVALS = [
  ["ref", "selector", "x", "fields"],
  ["text", "fields", "values", "key"],
  ["path", "paths"],
  ["to", "dx"],
  ["to", "dy"],
];

const stepFields = {
  action: z.enum(Object.keys(TAKES) as Action[]).describe(
    "fill sets a value; type presses keys one by one. accept and dismiss answer a dialog. " +
      "download clicks the element, if given, and saves the download.",
  ),
  ...targetFields,
  text: z.string().optional().describe("What to fill or type, the option to select, or a prompt's answer."),
  fields: z.array(z.strictObject({
    ...targetFields,
    text: z.union([z.string(), z.boolean(), z.number()]).describe("The text, the option, or true or false for a box."),
  })).min(1).max(200).optional().describe("fill: several fields at once."),
  submit: z.boolean().optional().describe("fill, type: press Enter afterwards."),
  key: z.string().min(1).optional().describe("press: such as Enter, ArrowDown or Control+a."),
  values: z.array(z.string()).optional().describe("select: several options."),
  button: z.enum(["left", "right", "middle"]).optional().describe("click: left by default."),
  modifiers: z.array(z.enum(["Alt", "Control", "ControlOrMeta", "Meta", "Shift"])).optional()
    .describe("click: keys to hold."),
  x: z.number().optional().describe("With y, in place of an element: a point in the viewport."),
  y: z.number().optional().describe("See x."),
  to: z.string().min(1).optional().describe("drag: the ref or selector to drop on."),
  dx: z.number().optional().describe("scroll, drag: pixels to the right."),
  dy: z.number().optional().describe("scroll, drag: pixels down."),
  paths: z.array(z.string()).max(1000).optional().describe("upload, drop: the files."),
  path: z.string().optional().describe("download: where to save it (downloads/NAME by default). upload: one file."),
  data: z.record(z.string(), z.string()).optional().describe("drop: text by MIME type."),
};

export const stepSchema = z.strictObject(stepFields).superRefine((step, issues) => {
  const fail = (message: string): void => issues.addIssue({ code: "custom", message });
  const given = Object.entries(step).filter(([key, it]) => key !== "action" && it !== undefined).map(([key]) => key);
  const takes: string[] = TAKES[step.action];
  const extra = given.filter((key) => !takes.includes(key));
  if (extra.length) return fail(`${step.action} does not take ${extra.join(" or ")}`);
  for (const choices of NEEDS[step.action] ?? []) {
    if (!choices.some((key) => given.includes(key))) fail(`${step.action} needs ${choices.join(" or ")}`);
  }
  for (const rivals of RIVALS) {
    const clash = rivals.filter((key) => given.includes(key));
    if (clash.length > 1) fail(`give only one of ${clash.join(" and ")}`);
  }
  if (given.includes("x") !== given.includes("y")) fail("x and y go together");
});

export type BrowserAction = z.output<typeof stepSchema>;

export function filesOf({ action, paths, path }: BrowserAction): string[] {
  return action === "download" ? [] : paths ?? (path === undefined ? [] : [path]);
}
