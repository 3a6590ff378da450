// The images of recent replies, for a client that shows only a reply's text.
import type { Image } from "../base/result.ts";
import type { Service } from "../base/service.ts";
import type { Runtime } from "../call/runtime.ts";
import type { Resource } from "../tool/content.ts";

const KEPT_IMAGES = 20;
const KEPT_BASE64 = 16_000_000;

class RecentImages extends Map<string, Image & { tool: string }> implements Service {
  count = 0;

  close(): void {}
}

function recentImages(runtime: Runtime): RecentImages {
  return runtime.service("mcp:images", () => new RecentImages());
}

export function keepImages(runtime: Runtime, tool: string, images: Image[]): void {
  if (runtime.signal.aborted) return;
  const recent = recentImages(runtime);
  for (const image of images) recent.set(String(++recent.count), { ...image, tool });
  let size = 0;
  for (const [index, [id, { data }]] of [...recent].reverse().entries()) {
    if ((size += data.length) > KEPT_BASE64 || index >= KEPT_IMAGES) recent.delete(id);
  }
}

export const IMAGES: Resource = {
  uri: "hanzo://images/{number}",
  name: "Image",
  description: "An image from a recent reply, such as a screenshot or a plot.",
  list: ({ runtime }) =>
    [...recentImages(runtime)].map(([id, { tool, mimeType }]) => (
      { uri: `hanzo://images/${id}`, name: `Image ${id}, from ${tool}`, mimeType }
    )),
  read({ runtime }, { number }) {
    const image = recentImages(runtime).get(number);
    return image && [{ blob: image.data, mimeType: image.mimeType }];
  },
};
