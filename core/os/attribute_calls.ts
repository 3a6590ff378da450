import { holds } from "./deno_permissions.ts";

// These are macOS's forms. Linux has fewer arguments at the end, and ignores the zeros.
const SYMBOLS = {
  listxattr: { parameters: ["buffer", "buffer", "usize", "i32"], result: "isize" },
  getxattr: { parameters: ["buffer", "buffer", "buffer", "usize", "u32", "i32"], result: "isize" },
  setxattr: { parameters: ["buffer", "buffer", "buffer", "usize", "u32", "i32"], result: "i32" },
  removexattr: { parameters: ["buffer", "buffer", "i32"], result: "i32" },
  // Only Linux is asked for these three.
  open: { parameters: ["buffer", "i32"], result: "i32" },
  ioctl: { parameters: ["i32", "usize", "buffer"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

type Calls = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

let calls: Calls | undefined;

/** libc's calls for extended attributes and flags. Once they have been loaded, they still work after ffi is given up. */
export function attributeCalls(): Calls | undefined {
  if (calls || !holds("ffi")) return calls;
  return calls = Deno.dlopen(Deno.build.os === "darwin" ? "/usr/lib/libSystem.B.dylib" : "libc.so.6", SYMBOLS).symbols;
}
