import { extractText, getDocumentProxy } from "unpdf";
import { ToolError } from "../../base/error.ts";
import type { DocumentJob, DocumentPart, DocumentText } from "./document.ts";
import { formatPages, parsePages } from "./pages.ts";

interface Annotation {
  subtype?: string;
  fieldName?: string;
  fieldValue?: unknown;
  radioButton?: boolean;
  buttonValue?: string;
  contentsObj?: { str: string };
}

export async function readPdf(job: DocumentJob, bytes: Uint8Array): Promise<DocumentText> {
  const options = { cMapUrl: `${job.characterMaps}/`, cMapPacked: true, useSystemFonts: true, verbosity: 0 };
  const pdf = await getDocumentProxy(bytes, options).catch((error) => {
    if (error?.name !== "PasswordException") throw error;
    throw new ToolError("unsupported", `${job.name} needs a password. Save a copy without one.`);
  });
  const wanted = parsePages(job.pages ?? "1-", pdf.numPages, job.name);
  const parts: DocumentPart[] = [];
  const damaged = new Set<number>();
  const unannotated: number[] = [];
  for (let lines = 0; parts.length < wanted.length && lines <= (job.maxLines ?? Infinity);) {
    const number = wanted[parts.length];
    const { text: [text] } = await extractText(pdf, { pages: [number] }).catch(() => {
      damaged.add(number);
      return { text: [""] };
    });
    const annotations = await pdf.getPage(number).then((page) => page.getAnnotations()).catch(() => {
      if (!damaged.has(number)) unannotated.push(number);
      return [];
    });
    const whole = [text.trimEnd(), ...annotations.map(annotationText)].filter(Boolean).join("\n");
    parts.push({ number, text: whole });
    lines += whole.split("\n").length;
  }
  const blank = parts.filter(({ number, text }) => !text && !damaged.has(number)).map(({ number }) => number);
  const which = blank.length === pdf.numPages ? "This PDF has no text" : `No text on page ${formatPages(blank)}`;
  const notes = [
    ...blank.length ? [`${which}: it may be a scan, which needs OCR`] : [],
    ...damaged.size ? [`Damaged and left out: page ${formatPages([...damaged])}`] : [],
    ...unannotated.length ? [`Damaged and left out: the fields and comments of page ${formatPages(unannotated)}`] : [],
  ];
  return { kind: "pdf", parts, total: pdf.numPages, unread: wanted.slice(parts.length), notes };
}

/** What was typed into a form or a comment is no part of the page's text. */
function annotationText({ subtype, fieldName, fieldValue, radioButton, buttonValue, contentsObj }: Annotation): string {
  if (subtype === "Widget") {
    // Each button of a group has the group's value.
    const value = radioButton && buttonValue !== fieldValue ? "" : String(fieldValue ?? "");
    return value && `[Field ${fieldName}: ${value}]`;
  }
  // A pop-up repeats the comment that it belongs to.
  return contentsObj?.str && subtype !== "Popup" && subtype !== "Link" ? `[Comment: ${contentsObj.str}]` : "";
}
