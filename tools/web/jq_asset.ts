import type { Asset } from "../../core/kit/package.ts";

export const JQ_WASM: Asset = { name: "jq.wasm", from: "jq-wasm", path: "dist/build/jq.wasm" };
