import { serveJob } from "../../core/kit/offload.ts";
import { EDIT_JOBS } from "./edit_jobs.ts";
import { PATCH_JOBS } from "./patch_jobs.ts";
import { REPLACE_JOBS } from "./replace_jobs.ts";

await serveJob({ ...EDIT_JOBS, ...PATCH_JOBS, ...REPLACE_JOBS });
