// Schemas, and what people type.
export { parseJsonc, placeIn } from "../base/jsonc.ts";
export { didYouMean, nearest } from "../base/nearest.ts";
export { portableInputSchema, portableSchema } from "../base/portable_schema.ts";
export { listedSchema } from "../tool/listed_schema.ts";
export { oneOrSeveral } from "../tool/steps_input.ts";
