// Questions for a person, and checks of the answers.
export { problemsWithAnswers, problemWithQuestion } from "../protocol/answers.ts";
export { Question } from "../protocol/questions.ts";
export { fullyVisible } from "../protocol/wording.ts";
