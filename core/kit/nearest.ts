// The name that a slip was meant to be. `input` has these too, and loads all of zod.
export { didYouMean, nearest } from "../base/nearest.ts";
