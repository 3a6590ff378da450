// Matching paths against globs.
export { guardGlobs } from "../os/backtracking.ts";
export { globFilter, globMatcher } from "../os/glob.ts";
