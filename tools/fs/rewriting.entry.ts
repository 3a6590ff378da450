import { serveJob } from "../../core/kit/offload.ts";
import { REWRITING_JOBS } from "./rewriting.ts";

await serveJob(REWRITING_JOBS);
