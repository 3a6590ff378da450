// Extended attributes, which on Linux include ACLs and security labels. Deno has no calls for them.
import { attributeCalls } from "./attribute_calls.ts";
import { cString } from "./text.ts";

const MAX_BYTES = 65_536;
/** The kernel ties these to the content, and drops or renews them on any write. */
const OF_CONTENT = /^security\.(capability|ima|evm)$/;

let buffer: Uint8Array<ArrayBuffer> | undefined;

/** The attributes that a write to this file loses, however it is done. */
export function attributesOfContent(path: string): string[] {
  return namesOf(path).filter((name) => name === "security.capability");
}

/** Makes one file's attributes those of another, and gives the names for which that failed. */
export function copyAttributes(from: string, to: string): string[] {
  // A new file may have inherited an ACL from its folder.
  const [wanted, inherited] = [namesOf(from), namesOf(to)];
  return [...new Set([...wanted, ...inherited])].filter((name) => {
    if (OF_CONTENT.test(name)) return false;
    if (!wanted.includes(name)) return attributeCalls()!.removexattr(cString(to), cString(name), 0) !== 0;
    const value = valueOf(from, name);
    if (value && value.toHex() === valueOf(to, name)?.toHex()) return false;
    return !value || attributeCalls()!.setxattr(cString(to), cString(name), value, BigInt(value.length), 0, 0) !== 0;
  });
}

function namesOf(path: string): string[] {
  if (!attributeCalls()) return [];
  const length = Number(
    attributeCalls()!.listxattr(cString(path), buffer ??= new Uint8Array(MAX_BYTES), BigInt(MAX_BYTES), 0),
  );
  return length > 0 ? new TextDecoder().decode(buffer.subarray(0, length - 1)).split("\0") : [];
}

function valueOf(path: string, name: string): Uint8Array<ArrayBuffer> | undefined {
  const length = Number(attributeCalls()!.getxattr(cString(path), cString(name), buffer!, BigInt(MAX_BYTES), 0, 0));
  return length < 0 ? undefined : buffer!.slice(0, length);
}
