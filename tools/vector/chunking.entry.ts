import { serveJob } from "../../core/kit/offload.ts";
import { chunksOf } from "./chunks.ts";

await serveJob({ chunksOf });
