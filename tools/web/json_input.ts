import * as z from "zod";

/** JSON as a value or as its text. A union would list each form again in the schema that every model is sent. */
export const jsonInput = z.custom<string | object>(
  (it) => typeof it === "string" || (typeof it === "object" && it !== null),
  "must be an object, an array or JSON text",
).meta({ type: ["string", "object", "array"] });
