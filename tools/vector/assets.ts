import { type Asset, PLATFORM } from "../../core/kit/package.ts";

const LIBRARY = PLATFORM.startsWith("darwin") ? "vec0.dylib" : "vec0.so";

export const SQLITE_VEC: Asset = {
  name: LIBRARY,
  from: "sqlite-vec",
  package: `sqlite-vec-${PLATFORM}`,
  path: LIBRARY,
};

export const ONNX_WASM: Asset = {
  name: "onnxruntime.wasm",
  from: "onnxruntime-web",
  path: "dist/ort-wasm-simd-threaded.wasm",
};

/** The binding and its CPU library. Intel Macs have none. */
export const ONNX_NATIVE: Asset | undefined = PLATFORM === "darwin-x64" ? undefined : {
  name: "onnxruntime",
  from: "onnxruntime-node",
  path: `bin/napi-v6/${PLATFORM.replace("-", "/")}`,
  // A second copy of the library, and what the package's install script downloads for GPUs.
  omit: [
    "libonnxruntime.1.31.1.dylib",
    ...["cuda", "shared", "tensorrt"].map((provider) => `libonnxruntime_providers_${provider}.so`),
  ],
};

/** What searching by words and by meaning needs. */
export const SEARCH_ASSETS: Asset[] = [SQLITE_VEC, ONNX_WASM, ...ONNX_NATIVE ? [ONNX_NATIVE] : []];
