import type { ToolContext, ToolResult } from "../../core/kit/tool.ts";
import type { Area, Desktop, Size } from "./desktop.ts";
import { fit, remember } from "./view.ts";

export interface CaptureOptions {
  area?: Area;
  maxSize?: number;
  path?: string;
}

export const MAX_SIDE = 7900;
/** A model's provider shrinks a larger image unannounced, and the model's coordinates would then be off. */
const MODEL_SIDE = 1280;
const MODEL_PIXELS = 1_100_000;

/** Takes a screenshot, which coordinates refer to from now on. */
export async function capture(
  context: ToolContext,
  desktop: Desktop,
  screen: Size,
  { area = { x: 0, y: 0, ...screen }, maxSize, path }: CaptureOptions = {},
): Promise<ToolResult> {
  const { files, scope } = context;
  const image = maxSize || scope.driver !== "model"
    ? fit(area, maxSize ?? MAX_SIDE)
    : fit(area, MODEL_SIDE, MODEL_PIXELS);
  const png = await desktop.capture(area, image);
  if (path) await files.change([{ kind: "write", path, content: png }]);
  remember(context, desktop, { screen, area, image });
  const saved = path && files.display(files.resolve(path));
  const isWhole = area.width === screen.width && area.height === screen.height;
  const shown = isWhole ? "the" : `${area.width}x${area.height} at ${area.x},${area.y} on the`;
  return {
    text: `${saved ? `Saved ${saved}: ` : ""}${image.width}x${image.height}, showing ${shown} ` +
      `${screen.width}x${screen.height} screen. Coordinates now count this image's pixels.`,
    data: { ...image, area, screen, path: saved },
    images: saved ? undefined : [{ data: png.toBase64(), mimeType: "image/png" }],
  };
}
