// HTML as Markdown. This loads an HTML parser, so import it lazily.
export { htmlToMarkdown } from "../syntax/markdown.ts";
