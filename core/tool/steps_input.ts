import * as z from "zod";

const MAX_STEPS = 100;

/**
 * The input of a tool that takes either one step's fields or a list of `steps`, beside options for the whole call.
 * The tool always gets `steps`. The listed schema spells a step out only once, to keep it small.
 */
export function oneOrSeveral<Step extends z.ZodObject, Options extends z.ZodRawShape>(
  step: Step,
  options: Options,
): z.ZodType<z.output<z.ZodObject<Options>> & { steps: z.output<Step>[] }> {
  const { action } = step.shape;
  const steps = z.array(z.looseObject({})).min(1).max(MAX_STEPS).pipe(z.array<z.ZodObject>(step)).optional()
    .describe("In place of action: several in order, each an object of the inputs above. A failure stops the rest.");
  const shape = { ...step.shape, action: action.optional().describe(action.description), steps, ...options };
  return z.strictObject(shape).transform((input: Record<string, unknown>, context) => {
    const fields = Object.entries(input).filter(([key]) => key in step.shape);
    if (input.steps ? fields.length > 0 : !input.action) {
      context.addIssue({ code: "custom", message: "give either action with its inputs, or steps" });
    }
    if (input.steps || !input.action) return input;
    const { data, error } = step.safeParse(Object.fromEntries(fields));
    for (const { message, path } of error?.issues ?? []) context.addIssue({ code: "custom", message, path });
    return { ...input, steps: [data] };
  }) as never;
}
