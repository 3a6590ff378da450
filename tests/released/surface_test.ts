// Holds every build to the first release. The snapshots came from that release, and are never written again.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { ERROR_CODES } from "../../core/base/error_codes.ts";
import { Project, ROOT } from "../support/project.ts";
import { libraryLosses, libraryShape } from "./library_shape.ts";
import { bundleSurface, commandSurface, configSurface, schemaLosses, toolSurface } from "./surface.ts";

const released = (name) => JSON.parse(Deno.readTextFileSync(`${ROOT}/tests/fixtures/released/${name}.json`));
const missing = (wanted, present) => wanted.filter((it) => !present.includes(it));

Deno.test("every released tool takes the inputs that it took, in its package and its bundles", async () => {
  using project = new Project();
  const tools = await toolSurface(project);
  for (const [name, was] of Object.entries(released("tools"))) {
    assert.deepEqual(schemaLosses(was.input, tools[name]?.input, name), []);
    assert.equal(tools[name].package, was.package);
  }
  const bundles = await bundleSurface(project);
  for (const [name, was] of Object.entries(released("bundles"))) assert.deepEqual(missing(was, bundles[name]), []);
});

Deno.test("every released command keeps its flags and arguments", async () => {
  using project = new Project();
  const commands = await commandSurface(project);
  const names = (listed) => listed.map((it) => it.replace(/[[\]]|\.\.\./g, ""));
  for (const [name, was] of Object.entries(released("commands"))) {
    assert.ok(commands[name], `${name} is gone`);
    assert.deepEqual(missing(was.flags, commands[name].flags), [], name);
    assert.deepEqual(names(commands[name].arguments).slice(0, was.arguments.length), names(was.arguments), name);
  }
});

Deno.test("every released config key takes the values that it took", async () => {
  using project = new Project();
  assert.deepEqual(schemaLosses(released("config"), await configSurface(project)), []);
});

Deno.test("every released error code is still listed, and every listed one is in use", () => {
  const source = globSync(`${ROOT}/{cli,core,tools}/**/*.ts`).map((file) => Deno.readTextFileSync(file)).join("");
  assert.deepEqual(missing(released("error_codes"), Object.keys(ERROR_CODES)), []);
  assert.deepEqual(Object.keys(ERROR_CODES).filter((code) => !source.includes(`"${code}"`)), []);
});

Deno.test("the library keeps every released export, with its type, and each export has a doc comment", async () => {
  const shape = await libraryShape(ROOT);
  assert.deepEqual(libraryLosses(released("library"), shape), []);
  assert.deepEqual(Object.values(shape.exports).flatMap(Object.values).filter((it) => shape.undocumented.has(it)), []);
});

Deno.test("the comparisons pass an addition, and fail a removal or a narrowing", () => {
  const { read } = released("tools");
  const schemaAfter = (change) => {
    const input = structuredClone(read.input);
    change(input);
    return schemaLosses(read.input, input, "read");
  };
  assert.deepEqual(schemaAfter((it) => it.properties.more = { type: "string" }), []);
  assert.deepEqual(schemaAfter((it) => delete it.properties.limit), ["read.limit is gone"]);
  assert.deepEqual(schemaAfter((it) => it.required.push("limit")), ["read now requires limit"]);
  assert.deepEqual(schemaAfter((it) => it.properties.path.maxLength = 9), ["read.path has a lower maxLength"]);

  const libraryAfter = (change) => {
    const shape = released("library");
    change((name) => shape.types[shape.exports["./core"][name]], shape);
    return libraryLosses(released("library"), shape).join("\n");
  };
  assert.equal(libraryAfter((of) => of("Caller").type.members.more = { type: "string", optional: true }), "");
  assert.match(
    libraryAfter((of) => of("Caller").type.members.more = { type: "string" }),
    /Caller.more is now required/,
  );
  assert.match(libraryAfter((of) => of("Effect").type.union.pop()), /Effect lost a choice/);
  assert.match(libraryAfter((of) => delete of("ToolContext").type.members.ask), /ToolContext.ask is gone/);
  assert.match(libraryAfter((of) => of("unwrap").value.parameters.push({ type: "string" })), /other parameters/);
  assert.match(libraryAfter((_, shape) => delete shape.exports["./core"].Scope), /Scope is no longer exported/);
});
