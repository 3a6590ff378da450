// Doing work on a large input in a process of its own.
export { inProcessIfLarge, meansOf, type Offloaded, serveJob } from "../services/offload.ts";
