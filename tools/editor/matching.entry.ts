import { serveJob } from "../../core/kit/offload.ts";
import { matchesInCode } from "./matches.ts";

await serveJob({ matchesInCode });
