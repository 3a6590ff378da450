import assert from "node:assert/strict";
import { launcherImage, Script } from "../../core/sandbox/launcher.ts";
import { LAUNCHER_CODE } from "../../core/sandbox/launcher_code.ts";
import { NOTHING } from "../../core/sandbox/probe.ts";
import { seatbeltArguments } from "../../core/sandbox/seatbelt.ts";
import { lacks } from "../support/needs.ts";
import { Project } from "../support/project.ts";

for (const [processor, code] of Object.entries(LAUNCHER_CODE)) {
  const [as, objcopy, qemu] = [`${processor}-linux-gnu-as`, `${processor}-linux-gnu-objcopy`, `qemu-${processor}`];

  Deno.test(`the ${processor} launcher's bytes are its assembly`, { ignore: lacks("launcher bytes", as) }, async () => {
    const syntax = processor === "x86_64" ? ".intel_syntax noprefix" : "";
    using project = new Project({ "a.s": `${[syntax, ...code.map(([, assembly]) => assembly)].join("\n")}\n` });
    assert.equal((await project.run(["a.s", "-o", "a.o"], {}, as)).stderr, "");
    await project.run(["-O", "binary", "a.o", "a.bin"], {}, objcopy);
    assert.equal(Deno.readFileSync(project.path("a.bin")).toHex(), code.map(([hex]) => hex).join(""));
  });

  Deno.test(
    `the ${processor} launcher runs its steps, then the program`,
    { ignore: lacks("launcher", qemu) },
    async () => {
      using project = new Project({ launcher: launcherImage(processor) });
      Deno.chmodSync(project.path("launcher"), 0o755);
      const run = (optional: boolean) => {
        const script = new Script(processor);
        script.add({ call: "write", args: [1, script.store("é "), 3] }, { call: "dup3", args: [77, 78], optional });
        const args = ["./launcher", script.encode(), "/bin/sh", "-c", 'echo "$0 $GIVEN"', "argument"];
        return project.run(args, { env: { GIVEN: "variable" } }, qemu);
      };
      assert.equal((await run(true)).stdout, "é argument variable\n");
      const failed = await run(false);
      assert.deepEqual([failed.code, failed.stdout], [126, "é "]);
      assert.match(failed.stderr, /could not be started in the sandbox/);
    },
  );
}

Deno.test("Seatbelt gets paths as parameters, with the deeper rule last", () => {
  const root = '/w") (allow default';
  const plan = {
    writable: [`${root}/h/cache`, root],
    readOnly: [`${root}/h`],
    hidden: [],
    unreadable: [],
    readable: [],
    sockets: [],
    network: false,
  };
  const [, profile, ...parameters] = seatbeltArguments(plan);
  assert.ok(!profile.includes(root) && !profile.includes("allow network"));
  const named = [...profile.matchAll(/\((\w+) file-write\* \(subpath \(param "(\w+)"/g)]
    .map(([, verdict, name]) => `${verdict} ${parameters.find((it) => it.startsWith(`${name}=`)).slice(3)}`);
  assert.deepEqual(named, [`allow ${root}`, `deny ${root}/h`, `allow ${root}/h/cache`]);
});

Deno.test("Seatbelt's profile hides what the guard hides, and opens only the proxy's port", () => {
  const [, profile, ...parameters] = seatbeltArguments({
    ...NOTHING,
    unreadable: ["/h/.ssh"],
    readable: ["/h/.ssh/config"],
    proxy: { port: 4000 },
  });
  const named = [...profile.matchAll(/\((\w+) file-read-data [^(]*\(subpath \(param "(\w+)"/g)]
    .map(([, verdict, name]) => `${verdict} ${parameters.find((it) => it.startsWith(`${name}=`)).slice(3)}`);
  assert.deepEqual(named, ["deny /h/.ssh", "allow /h/.ssh/config"]);
  assert.deepEqual(profile.match(/remote ip "[^"]*"/g), ['remote ip "localhost:4000"']);
});
