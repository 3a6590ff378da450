import { serveJob } from "../../core/kit/syntax.ts";
import { matchesInCode } from "./matches.ts";

await serveJob({ matchesInCode });
