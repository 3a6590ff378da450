// Matching paths against globs.
export { globFilter, globMatcher } from "../os/glob.ts";
