import { type Asset, PLATFORM } from "../../core/kit/package.ts";

const LIBRARY = PLATFORM.startsWith("darwin") ? "vec0.dylib" : "vec0.so";

export const SQLITE_VEC: Asset = {
  name: LIBRARY,
  from: "sqlite-vec",
  package: `sqlite-vec-${PLATFORM}`,
  path: LIBRARY,
};

export const ONNX_RUNTIME: Asset = {
  name: "onnxruntime.wasm",
  from: "onnxruntime-web",
  path: "dist/ort-wasm-simd-threaded.wasm",
};
