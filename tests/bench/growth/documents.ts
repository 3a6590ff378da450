// The simplest documents and images of any size.
import { Buffer } from "node:buffer";
import { crc32, deflateSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { many, prose } from "./samples.ts";

/** 40 lines a page. With `bytes`, a stream that no page uses fills it to that size. */
export function pdf(pages: number, bytes?: number): string {
  const stream = (text: string) => `<</Length ${String(text.length).padEnd(10)}>>\nstream\n${text}\nendstream`;
  const build = (filler: string) => {
    const objects = [
      "<</Type/Catalog/Pages 2 0 R>>",
      `<</Type/Pages/Count ${pages}/Kids[${many(pages, (at) => `${4 + at * 2} 0 R`).join(" ")}]>>`,
      "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
      ...many(pages, (at) => [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + at * 2} 0 R>>`,
        stream(`BT /F 10 Tf 16 TL 50 750 Td ${many(40, () => `(${text(at)}) '`).join("\n")} ET`),
      ]).flat(),
      stream(filler),
    ];
    let [body, places] = ["%PDF-1.4\n", ""];
    for (const [at, object] of objects.entries()) {
      places += `${String(body.length).padStart(10, "0")} 00000 n \n`;
      body += `${at + 1} 0 obj\n${object}\nendobj\n`;
    }
    const count = objects.length + 1;
    return `${body}xref\n0 ${count}\n0000000000 65535 f \n${places}trailer\n<</Size ${count}/Root 1 0 R>>\n` +
      `startxref\n${String(body.length).padEnd(10)}\n%%EOF\n`;
  };
  const text = (page: number) => `A line of the usual length, with a dozen words, on page ${page + 1}.`;
  return build(bytes ? "x".repeat(bytes - build("").length) : "");
}

/** A small file whose page unpacks to this many spaces. Its offsets are wrong, which readers repair. */
export function swollenPdf(bytes: number): Uint8Array {
  const packed = deflateSync(Buffer.alloc(bytes, " "), { level: 1 });
  const [head, tail] = pdf(1).split(/<<\/Length[^]*?endstream(?=\nendobj\n6 0 obj)/);
  const start = `${head}<</Filter/FlateDecode/Length ${packed.length}>>\nstream\n`;
  return Buffer.concat([Buffer.from(start), packed, Buffer.from(`\nendstream${tail}`)]);
}

const OPEN_XML = "http://schemas.openxmlformats.org";

const relation = (type: string, target: string) =>
  `<Relationships xmlns="${OPEN_XML}/package/2006/relationships"><Relationship Id="rId1" ` +
  `Type="${OPEN_XML}/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;

function archive(main: string, parts: Record<string, string>) {
  const all = {
    "[Content_Types].xml": `<Types xmlns="${OPEN_XML}/package/2006/content-types"/>`,
    "_rels/.rels": relation("officeDocument", main),
    ...parts,
  };
  return zipSync(Object.fromEntries(Object.entries(all).map(([name, xml]) => [name, strToU8(xml)])), { level: 1 });
}

export const paragraph = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

export const wordTable = (rows: number) =>
  `<w:tbl>${
    many(rows, () => `<w:tr>${many(3, () => `<w:tc>${paragraph(prose(2))}</w:tc>`).join("")}</w:tr>`).join("")
  }</w:tbl>`;

export const docx = (body: string) =>
  archive("word/document.xml", {
    "word/document.xml":
      `<w:document xmlns:w="${OPEN_XML}/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`,
  });

/** A number and a text in each row. */
export function xlsx(rows: number, text = () => prose(4)) {
  const main = `xmlns="${OPEN_XML}/spreadsheetml/2006/main"`;
  const row = (at: number) =>
    `<row r="${at}"><c r="A${at}"><v>${at}</v></c><c r="B${at}" t="inlineStr"><is><t>${text()}</t></is></c></row>`;
  return archive("xl/workbook.xml", {
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${OPEN_XML}/officeDocument/2006/relationships">` +
      `<sheets><sheet name="A" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
    "xl/worksheets/sheet1.xml": `<worksheet ${main}><sheetData>${
      many(rows, (at) => row(at + 1)).join("")
    }</sheetData></worksheet>`,
  });
}

/** One black row. With `bytes`, a chunk that readers pass over fills it to that size. */
export function png(width: number, bytes?: number): Uint8Array {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Uint8Array) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const build = (filler: number) =>
    Buffer.concat([
      Buffer.from("89504e470d0a1a0a", "hex"),
      chunk("IHDR", Buffer.concat([word(width), word(1), Buffer.of(8, 0, 0, 0, 0)])),
      chunk("IDAT", deflateSync(new Uint8Array(width + 1))),
      chunk("fiLl", new Uint8Array(filler)),
      chunk("IEND", new Uint8Array()),
    ]);
  return build(bytes ? bytes - build(0).length : 0);
}
