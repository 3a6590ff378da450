// Whether a model can be shown an image.
export { checkImage } from "../base/image.ts";
