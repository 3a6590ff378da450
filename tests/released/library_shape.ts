// The library's exports with their types, as `deno doc` reads them, and what a later build may not take from them.
import { globSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** `{ exports: { ENTRY: { NAME: KEY } }, types: { KEY: { value?, type? } } }`, with every type that an export reaches. */
export async function libraryShape(root: string) {
  const entries = JSON.parse(Deno.readTextFileSync(join(root, "deno.json"))).exports;
  const files = globSync("{core,tools}/**/*.ts", { cwd: root }).filter((file) => !file.endsWith(".entry.ts"));
  const args = ["doc", "--json", "--private", ...files];
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: root }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  const { nodes } = JSON.parse(new TextDecoder().decode(stdout));
  const fileOf = (url) => relative(root, new URL(url).pathname);
  const symbolsIn = (file) => nodes[`file://${join(root, file)}`]?.symbols ?? [];
  const types = {};
  const undocumented = new Set();

  function reach(file, name) {
    const declarations = symbolsIn(file).find((symbol) => symbol.name === name)?.declarations;
    if (!declarations) return undefined;
    const [{ kind, def }] = declarations;
    if (kind === "reference") {
      const home = fileOf(def.target.filename);
      const isTarget = ({ location }) => location.line === def.target.line;
      return reach(home, symbolsIn(home).find(({ declarations }) => declarations.some(isTarget))?.name ?? name);
    }
    const key = `${file}#${name}`;
    if (!types[key]) {
      types[key] = {};
      if (!declarations.some(({ jsDoc }) => jsDoc?.doc)) undocumented.add(key);
      for (const it of declarations) Object.assign(types[key], declared(it, reader(fileOf(it.location.filename))));
    }
    return key;
  }

  const reader = (file) => (name, resolution) => {
    if (resolution?.kind === "local") return reach(file, name);
    if (resolution?.specifier?.startsWith(".")) {
      return reach(join(dirname(file), resolution.specifier), resolution.name);
    }
    if (resolution) return undefined;
    const imported = nodes[`file://${join(root, file)}`].imports?.find(({ importedName }) => importedName === name);
    return imported?.src.startsWith("file:") ? reach(fileOf(imported.src), imported.originalName) : reach(file, name);
  };

  const isExported = ({ declarations }) => declarations.some(({ declarationKind }) => declarationKind === "export");
  const exports = Object.entries(entries).map(([entry, file]) => [
    entry,
    Object.fromEntries(symbolsIn(join(file)).filter(isExported).map(({ name }) => [name, reach(join(file), name)])),
  ]);
  return { exports: Object.fromEntries(exports), types, undocumented };
}

function declared({ kind, def }, find) {
  const shape = (type) => {
    if (!type) return "unknown";
    const { kind, value } = type;
    if (kind === "keyword") return value;
    if (kind === "literal") return `literal ${type.repr}`;
    if (kind === "parenthesized") return shape(value);
    if (kind === "typeOperator" && value.operator === "readonly") return shape(value.tsType);
    if (kind === "array") return { generic: "Array", of: [shape(value)] };
    if (kind === "union") return { union: value.map(shape) };
    if (kind === "intersection") return { members: {}, bases: value.map(shape) };
    if (kind === "typeLiteral") return { members: members(value) };
    if (kind === "fnOrConstructor") return callable({ params: value.params, returnType: value.tsType });
    if (kind !== "typeRef" || value.resolution?.kind === "typeParam") return "unknown";
    const ref = find(value.typeName, value.resolution);
    return ref ? { ref } : { generic: value.typeName, of: (value.typeParams ?? []).map(shape) };
  };
  const parameter = (it) => ({
    type: shape(it.tsType ?? it.left?.tsType),
    optional: it.optional || it.kind === "assign" || it.kind === "rest" || undefined,
  });
  const callable = ({ params = [], returnType }) => ({ parameters: params.map(parameter), returns: shape(returnType) });
  const members = ({ properties = [], methods = [], constructors = [] }) =>
    Object.fromEntries([
      ...properties.map((it) => [it.name, { type: shape(it.tsType), optional: it.optional }]),
      ...methods.map(({ name, kind, optional, functionDef, ...own }) => {
        const type = callable(functionDef ?? own);
        return [name, { type: kind === "getter" ? type.returns : type, optional }];
      }),
      ...constructors.filter((it) => it.accessibility !== "private").map((it) => ["new", { type: callable(it) }]),
      ...constructors.flatMap(({ params = [] }) => params).filter((it) => it.readonly)
        .map((it) => [it.name ?? it.left.name, { type: parameter(it).type, optional: it.optional }]),
    ].filter(([name]) => !name.startsWith("#")));

  if (kind === "function") return { value: callable(def) };
  if (kind === "variable") return { value: shape(def.tsType) };
  if (kind === "typeAlias") return { type: shape(def.tsType) };
  if (kind === "interface") return { type: { members: members(def), bases: def.extends?.map(shape) } };
  const base = def?.extends && find(def.extends);
  return { value: "unknown", type: { isClass: true, members: members(def ?? {}), bases: base ? [{ ref: base }] : [] } };
}

/** What a program written against `released` could trip over in `current`. Additions are no loss. */
export function libraryLosses(released, current) {
  const compared = new Map();
  const resolved = (shape, types) => shape.ref ? resolved(types[shape.ref].type ?? "unknown", types) : shape;
  const choices = (shape, types) => resolved(shape, types).union?.flatMap((it) => choices(it, types)) ?? [shape];
  const membersOf = (shape, types) => {
    const { members, bases = [] } = resolved(shape, types);
    return Object.assign({}, ...bases.map((base) => membersOf(base, types)), members);
  };

  /** `given` says that the program supplies the value. Otherwise it receives it. */
  function losses(was, is, given) {
    if (!was.ref || !is.ref) return lossesInShape(was, is, given);
    const pair = `${was.ref} ${is.ref} ${given}`;
    if (!compared.has(pair)) compared.set(pair, []).set(pair, lossesInShape(was, is, given).slice(0, 2));
    return compared.get(pair);
  }

  function lossesInShape(wasNamed, isNamed, given) {
    const [was, is] = [resolved(wasNamed, released.types), resolved(isNamed, current.types)];
    // What zod infers is held by the snapshots of the schemas themselves.
    if (was === "unknown" || is === "unknown" || /(^|\.)output$/.test(was.generic)) return [];
    if (was.union || is.union) {
      const now = choices(is, current.types);
      const kept = (choice) => now.some((it) => !losses(choice, it, given).length);
      return choices(was, released.types).every(kept) ? [] : [" lost a choice"];
    }
    if (was.members && is.members) return lossesInMembers(was, is, given && !was.isClass);
    if (was.parameters && is.parameters) {
      const needed = ({ parameters }) => parameters.filter(({ optional }) => !optional).length;
      const fits = given || (needed(is) <= needed(was) && is.parameters.length >= was.parameters.length);
      return [
        ...fits ? [] : [" has other parameters"],
        ...was.parameters.flatMap(({ type }, at) =>
          losses(type, is.parameters[at]?.type ?? "never", !given).map((loss) => `(${at})${loss}`)
        ),
        ...losses(was.returns, is.returns, given).map((loss) => `()${loss}`),
      ];
    }
    if (was.generic && was.generic === is.generic) {
      return was.of.flatMap((it, at) => losses(it, is.of[at] ?? "unknown", given));
    }
    return was === is || (is === "string" && was.startsWith?.("literal")) ? [] : [" has another type"];
  }

  function lossesInMembers(wasShape, isShape, given) {
    const [was, is] = [membersOf(wasShape, released.types), membersOf(isShape, current.types)];
    const demanded = Object.keys(is).filter((name) =>
      given && !is[name].optional && (!was[name] || was[name].optional)
    );
    return Object.entries(was).flatMap(([name, { type, optional }]) => {
      // A constructor belongs to the class's name, and not to its instances.
      if (name === "new") return [];
      if (!is[name]) return [`.${name} is gone`];
      if (!given && !optional && is[name].optional) return [`.${name} may be missing`];
      return losses(type, is[name].type, given).map((loss) => `.${name}${loss}`);
    }).concat(demanded.map((name) => `.${name} is now required`));
  }

  return Object.entries(released.exports).flatMap(([entry, names]) =>
    Object.entries(names).flatMap(([name, key]) => {
      const [was, is] = [released.types[key], current.types[current.exports[entry]?.[name]]];
      const found = Object.keys(was).flatMap((side) =>
        is?.[side]
          ? (side === "type" ? [false, true] : [false]).flatMap((given) => losses(was[side], is[side], given))
          : [` is no longer exported as a ${side}`]
      );
      const constructorOf = (it) => it?.type?.members?.new?.type ?? it?.value ?? "unknown";
      if (was.type?.isClass) found.push(...losses(constructorOf(was), constructorOf(is), false));
      return [...new Set(found)].map((loss) => `${entry} ${name}${loss}`);
    })
  );
}
