import { serveJob } from "../../../core/kit/offload.ts";
import { parseTaskFile, placeOf } from "./schema.ts";

await serveJob({ parseTaskFile, placeOf });
