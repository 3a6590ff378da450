import { SYNTAX_JOBS } from "../syntax/jobs.ts";
import { serveJob } from "./parsing.ts";

await serveJob(SYNTAX_JOBS);
