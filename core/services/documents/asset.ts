import type { Asset } from "../../os/assets.ts";

/** Without these, a Chinese, Japanese or Korean PDF that embeds no font seems to have no text. */
export const PDF_CHARACTER_MAPS: Asset = { name: "cmaps", from: "pdfjs-dist", path: "cmaps" };
