// Which addresses a listed name may lead to. It looks nothing up and connects to nothing.
import { BlockList, isIPv4 } from "node:net";
import { coversRule } from "../base/hosts.ts";

function ranges(...subnets: string[]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string): "ipv4" | "ipv6" => isIPv4(address) ? "ipv4" : "ipv6";
  for (const [start, bits] of subnets.map((it) => it.split("/"))) list.addSubnet(start, Number(bits), family(start));
  return (address) => list.check(address, family(address));
}

const isPrivateV4 = ranges(
  ...["0.0.0.0/8", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15"],
  // Clouds hand out credentials in these.
  ...["169.254.0.0/16", "100.64.0.0/10", "192.0.0.0/24", "168.63.129.16/32"],
  // Multicast, reserved and broadcast.
  "224.0.0.0/3",
);
const isGlobalV6 = ranges("2000::/3");
/** Teredo and 6to4 lead to any IPv4 address. */
const isTunnelled = ranges("2001::/32", "2002::/16");

/** Whether an IP address lies anywhere but on the public internet. */
export function isPrivateAddress(address: string): boolean {
  if (isIPv4(address)) return isPrivateV4(address);
  const spelled = URL.parse(`http://[${address}]`)?.hostname.slice(1, -1);
  if (!spelled) return true;
  // A mapped or NAT64 address stands for the IPv4 address at its end.
  const [, ...halves] = /^(?:::ffff:|64:ff9b::)(\w+):(\w+)$/.exec(spelled) ?? [];
  if (!halves.length) return !isGlobalV6(spelled) || isTunnelled(spelled);
  return isPrivateV4(halves.map((it) => parseInt(it, 16)).flatMap((it) => [it >> 8, it & 255]).join("."));
}

/** Those of a listed name's addresses that may be connected to: the public ones, and those that are listed too. */
export function permittedAddresses(rules: readonly string[], addresses: readonly string[], port: number): string[] {
  return addresses.filter((it) => !isPrivateAddress(it) || coversRule(rules, `${isIPv4(it) ? it : `[${it}]`}:${port}`));
}
