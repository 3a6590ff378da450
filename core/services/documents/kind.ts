/** The documents whose text can be read. */
export type DocumentKind = "pdf" | "docx" | "xlsx";

/** The largest document, as it is stored. */
export const MAX_DOCUMENT_BYTES = 128 * 1024 * 1024;
/** The parser is killed past this, which bounds whatever a small file may unpack to. */
export const MAX_MEMORY_BYTES = 1024 * 1024 * 1024;

/** A PDF is known by its first bytes. The other two are ZIP archives like many files, so their name must agree. */
export function documentKind(head: Uint8Array, name: string): DocumentKind | undefined {
  const start = String.fromCharCode(...head.subarray(0, 1024));
  if (/^%PDF-\d/.test(start) || (/\.pdf$/i.test(name) && /%PDF-\d/.test(start))) return "pdf";
  if (!start.startsWith("PK\x03\x04") && !isCompoundFile(head)) return undefined;
  return /\.(doc[xm]|dotx)$/i.test(name) ? "docx" : /\.(xls[xm]|xltx)$/i.test(name) ? "xlsx" : undefined;
}

/** What Office saves in place of a ZIP archive when there is a password, and saved for everything before 2007. */
export function isCompoundFile(head: Uint8Array): boolean {
  return head.subarray(0, 8).toHex() === "d0cf11e0a1b11ae1";
}
