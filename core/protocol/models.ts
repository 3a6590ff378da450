// The items of a conversation with a model.
import * as z from "zod";

/** One part of a message: text or an image. */
export const ContentItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("input_text"), text: z.string() }),
  z.object({ type: z.literal("input_image"), image_url: z.string() }),
  z.object({ type: z.literal("output_text"), text: z.string() }),
]);
export type ContentItem = z.output<typeof ContentItem>;

const id = z.string().optional();

/** One item of a conversation with a model. */
export const ResponseItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), id, role: z.string(), content: z.array(ContentItem) }),
  z.object({
    type: z.literal("reasoning"),
    id,
    summary: z.array(z.object({ type: z.literal("summary_text"), text: z.string() })),
    encrypted_content: z.string().nullish(),
  }),
  // `arguments` is JSON text, exactly as the model wrote it.
  z.object({ type: z.literal("function_call"), id, name: z.string(), arguments: z.string(), call_id: z.string() }),
  z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: z.string() }),
]);
export type ResponseItem = z.output<typeof ResponseItem>;
