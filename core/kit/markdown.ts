// HTML as Markdown.
export { pageAsMarkdown } from "../services/markdown.ts";
