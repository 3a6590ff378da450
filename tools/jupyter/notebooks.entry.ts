import { serveJob } from "../../core/kit/offload.ts";
import { NOTEBOOK_JOBS } from "./jobs.ts";

await serveJob(NOTEBOOK_JOBS);
