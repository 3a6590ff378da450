// The text of PDF, DOCX and XLSX files.
export {
  checkSelection,
  type DocumentPart,
  type DocumentSelection,
  type DocumentText,
  documentText,
  partText,
  readDocument,
} from "../services/documents/document.ts";
export { type DocumentKind, documentKind, MAX_DOCUMENT_BYTES } from "../services/documents/kind.ts";
export { formatPages } from "../services/documents/pages.ts";
