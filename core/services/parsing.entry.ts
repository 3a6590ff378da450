import { SYNTAX_JOBS } from "../syntax/jobs.ts";
import { serveJob } from "./offload.ts";

await serveJob(SYNTAX_JOBS);
