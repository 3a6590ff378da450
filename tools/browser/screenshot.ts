import { extname } from "node:path";
import type { Locator } from "playwright-core";
import * as z from "zod";
import { freeName } from "../../core/kit/files.ts";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { withPage } from "./engine/session.ts";
import { placeOf } from "./page/report.ts";
import { type Box, pageGeometry } from "./page/scripts.ts";
import type { Tab } from "./page/tab.ts";
import { locateIfNamed, type Patience, patienceOf, targetFields } from "./page/targets.ts";
import { describeSaved, save, type Saved } from "./page/transfers.ts";

/** Models refuse an image with a side of 8,000 pixels or more. */
const MAX_SIDE = 7900;
/** They also shrink a tall one until its text cannot be read, so tiles in a reply are shorter than saved ones. */
const REPLY_TILE = 2000;
const MAX_TILES = 10;
const MAX_REPLY_BYTES = 3_500_000;
const CAPTURE_MS = 60_000;

/** The `browser_screenshot` tool: take a picture of the viewport, the whole page or one element, to see how it looks. */
export const BrowserScreenshotTool = defineTool({
  name: "browser_screenshot",
  description: "Take a picture of the viewport, the whole page or one element, to see how it looks. Returns the " +
    "image, or saves it if given a path. A tall page comes as tiles. To act, use browser_snapshot's refs.",
  effect: "write",
  title: "Screenshot page",
  keywords: "capture, image, looks, visual, appearance, layout, website, screenshot, page look, UI, design, " +
    "CSS, render",
  timeout: 300,
  stateful: true,
  input: z.strictObject({
    path: z.string().regex(/\.(png|jpe?g)$/i, "must end in .png, .jpg or .jpeg").optional().describe(
      "Where to save it.",
    ),
    full_page: z.boolean().optional().describe("The whole page, and not only the viewport."),
    ...targetFields,
    top: z.int().min(0).default(0).describe("Pixels to skip from the top."),
    scale: z.enum(["css", "device"]).default("css").describe("device keeps an emulated screen's density."),
  }),
  cli: { positionals: ["path"], examples: ["hanzo browser screenshot home.png --full-page"] },
  access: ({ path }, { driver }) => ({ write: path ? [path] : driver === "person" ? ["screenshot.png"] : [] }),
  call: (context, { path: given, full_page, top, scale, ...target }) =>
    withPage(context, async (tab) => {
      const path = given ?? (context.scope.driver === "person" ? freeName(context.files, "screenshot.png") : undefined);
      const wait = patienceOf(context);
      const element = await locateIfNamed(tab, target, wait);
      const { area, viewport, ratio } = await measure(tab, element, full_page, wait);
      if (top >= area.height) throw new ToolError("invalid_input", `top is past the end, which is at ${area.height}.`);
      const density = scale === "device" ? ratio : 1;
      const tiles = tilesOf(
        area,
        top,
        Math.floor(MAX_SIDE / density),
        Math.floor((path ? MAX_SIDE : REPLY_TILE) / density),
      );
      const capture = (tile: Box, type: "png" | "jpeg"): Promise<Uint8Array> => {
        // Capturing beyond the viewport makes the page lay itself out again, so that is done only when needed.
        const clip = { ...tile, x: tile.x - viewport.x, y: tile.y - viewport.y };
        const inView = clip.x >= 0 && clip.y >= 0 && clip.x + clip.width <= viewport.width &&
          clip.y + clip.height <= viewport.height;
        const isViewport = !element && !full_page && tile.height === viewport.height && tile.width === viewport.width;
        const where = isViewport ? {} : inView ? { clip } : { clip: tile, fullPage: true };
        return tab.page.screenshot({ ...where, type, scale, timeout: CAPTURE_MS, signal: context.signal });
      };
      const files: Saved[] = [];
      const images = [];
      for (const [index, tile] of tiles.entries()) {
        if (path) {
          const name = index ? `${path.slice(0, -extname(path).length)}-part${index + 1}${extname(path)}` : path;
          files.push(await save(context, name, await capture(tile, /png$/i.test(path) ? "png" : "jpeg")));
          continue;
        }
        const png = await capture(tile, "png");
        const type = png.length > MAX_REPLY_BYTES / tiles.length ? "jpeg" : "png";
        const bytes = type === "png" ? png : await capture(tile, type);
        images.push({ data: bytes.toBase64(), mimeType: `image/${type}` });
      }
      const { width, height } = area;
      const data = { ...await placeOf(tab), width, height, tiles: tiles.length, path: files[0]?.path, files };
      return { text: [describeTiles(area, tiles), ...files.map(describeSaved)].join("\n"), data, images };
    }),
});

/** What to capture and what is in view, both measured from the top left of the page. */
async function measure(
  { page }: Tab,
  element: Locator | undefined,
  fullPage: boolean | undefined,
  wait: Patience,
): Promise<{ area: Box; viewport: Box; ratio: number }> {
  await element?.scrollIntoViewIfNeeded(wait);
  const { whole, viewport, ratio } = await page.evaluate(pageGeometry);
  if (!element) return { area: fullPage ? whole : viewport, viewport, ratio };
  const box = await element.boundingBox(wait);
  if (!box?.width || !box.height) throw new ToolError("not_actionable", "The element is not visible.");
  const [x, y] = [box.x + viewport.x, box.y + viewport.y].map(Math.round);
  return { area: { x, y, width: Math.ceil(box.width), height: Math.ceil(box.height) }, viewport, ratio };
}

function tilesOf(area: Box, top: number, maxWidth: number, maxHeight: number): Box[] {
  const count = Math.min(MAX_TILES, Math.ceil((area.height - top) / maxHeight));
  return Array.from({ length: count }, (_, index) => {
    const skipped = top + index * maxHeight;
    const height = Math.min(maxHeight, area.height - skipped);
    return { x: area.x, y: area.y + skipped, width: Math.min(area.width, maxWidth), height };
  });
}

function describeTiles(area: Box, tiles: Box[]): string {
  const [first, last] = [tiles[0], tiles.at(-1)!];
  const end = last.y + last.height - area.y;
  return [
    `${area.width}x${area.height} pixels.`,
    tiles.length > 1 &&
    `It is too tall for one image, so it is tiled: ${tiles.length} tiles of ${first.height} pixels.`,
    first.width < area.width && `Only the left ${first.width} pixels are shown.`,
    end < area.height && `The rest is left out: pass top ${end} for it.`,
  ].filter(Boolean).join(" ");
}
