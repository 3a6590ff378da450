// Saying what is wrong with a value. This loads zod's messages, so import it lazily.
export { explainIssues } from "../base/explain_issues.ts";
