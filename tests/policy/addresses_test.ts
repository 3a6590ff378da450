// Pure functions only: nothing here looks a name up or opens a connection.
import assert from "node:assert/strict";
import { coversRule } from "../../core/base/hosts.ts";
import { isPrivateAddress, permittedAddresses } from "../../core/sandbox/addresses.ts";
import { upstreamFor } from "../../core/sandbox/upstream.ts";

Deno.test("private, local and metadata addresses are told from public ones in every spelling", () => {
  const closed = "0.0.0.0 127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 " +
    "100.100.100.200 192.0.0.192 168.63.129.16 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 " +
    "ff02::1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe 64:ff9b::10.0.0.1 64:ff9b::1 ::10.0.0.1 2002:a00:1:: 2001::1 nonsense";
  const open = "203.0.113.7 172.15.255.255 172.32.0.0 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7";
  assert.deepEqual(closed.split(" ").filter((it) => !isPrivateAddress(it)), []);
  assert.deepEqual(open.split(" ").filter(isPrivateAddress), []);
});

Deno.test("a listed name leads to a private address only if that address is listed too", () => {
  const found = ["10.0.0.5", "fd00::5", "203.0.113.7"];
  assert.deepEqual(permittedAddresses(["app.example"], found, 443), ["203.0.113.7"]);
  assert.deepEqual(permittedAddresses(["app.example", "10.0.0.5:80"], found, 443), ["203.0.113.7"]);
  assert.deepEqual(permittedAddresses(["app.example", "10.0.0.5:443", "fd00::5"], found, 443), found);
});

Deno.test("a rule covers its own host, and a wildcard the names below it", () => {
  const rules = ["example.com", "*.example.org", "example.net:8443", "203.0.113.7"];
  const covered = ["EXAMPLE.com.:80", "a.b.example.org:443", "example.net:8443", "0xcb.0.113.7:1"];
  const others = ["a.example.com:80", "example.org:443", "badexample.org:443", "example.net:443", "example.com@a:80"];
  assert.deepEqual([...covered, ...others].filter((it) => coversRule(rules, it)), covered);
});

Deno.test("the user's own proxy is chosen as curl would", () => {
  const env = {
    HTTPS_PROXY: "proxy.example:3128",
    all_proxy: "http://other.example",
    NO_PROXY: ".a.example, b.example:81",
  };
  const via = (url: string) => upstreamFor(new URL(url), env)?.host;
  const urls = [
    "https://c.example",
    "http://c.example",
    "https://x.a.example",
    "http://b.example:81",
    "http://b.example",
  ];
  assert.deepEqual(urls.map(via), ["proxy.example:3128", "other.example", undefined, undefined, "other.example"]);
  assert.throws(() => upstreamFor(new URL("http://c.example"), { ALL_PROXY: "socks5://a.example" }), /ALL_PROXY/);
});
