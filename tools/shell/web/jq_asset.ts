import type { Asset } from "../../../core/host/assets.ts";

export const JQ_WASM: Asset = { name: "jq.wasm", from: "jq-wasm", path: "dist/build/jq.wasm" };
