import { serveJob } from "../../core/kit/offload.ts";
import { parseExport } from "./export_file.ts";

await serveJob({ parseExport });
