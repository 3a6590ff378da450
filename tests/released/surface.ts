// What an executable offers to scripts and clients, and what a later build may not take from it.
import { connect } from "../support/mcp.ts";
import type { Project } from "../support/project.ts";

const SHELLS = "shell,zsh,bash,fish,dash,ksh,tcsh,csh";

export async function toolSurface(project: Project) {
  await using server = await connect(project, { args: ["--tools", `all,${SHELLS}`] });
  const owners = new Map((await project.json(["tools", "list"])).data.tools.map((it) => [it.name, it.package]));
  const { tools } = await server.client.listTools();
  return Object.fromEntries(
    tools.map((it) => [it.name, { package: owners.get(it.name), input: bare(it.inputSchema) }]),
  );
}

/** The tools of the default list and of each bundle. */
export async function bundleSurface(project: Project) {
  const bundles = {};
  for (const bundle of ["default", "dev", "ai"]) {
    await using server = await connect(project, { args: ["--tools", bundle] });
    bundles[bundle] = await server.names();
  }
  return bundles;
}

export async function configSurface(project: Project) {
  return bare((await project.json(["config", "schema"])).data.schema);
}

/** Each command's flags and arguments, as its help lists them. */
export async function commandSurface(project: Project, path: string[] = []) {
  const { stdout } = await project.run([...path, "--help"]);
  const rows = (title) =>
    new RegExp(`^${title}\n((?: .*\n?)*)`, "m").exec(stdout)?.[1].split("\n").filter(Boolean) ?? [];
  const flags = rows("FLAGS").flatMap((row) => /^ +(-\w)? *\[?(--[\w-]+)(?:\/(--[\w-]+))?/.exec(row)?.slice(1) ?? []);
  const names = (title) => rows(title).flatMap((row) => /^ {2,3}(\S+)/.exec(row)?.[1] ?? []);
  const commands = { [["hanzo", ...path].join(" ")]: { flags: flags.filter(Boolean), arguments: names("ARGUMENTS") } };
  for (const name of names("COMMANDS")) Object.assign(commands, await commandSurface(project, [...path, name]));
  return commands;
}

function bare(schema) {
  return JSON.parse(
    JSON.stringify(schema, (key, it) => key === "description" && typeof it === "string" ? undefined : it),
  );
}

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];

/** The ways in which a JSON Schema accepts less than it did, or fills in another default. */
export function schemaLosses(was, is, at = "") {
  if (is === undefined || is === false) return was === is ? [] : [`${at} is gone`];
  if (typeof was !== "object" || is === true) return [];
  const [before, now] = [was.anyOf ?? [was], is.anyOf ?? [is]];
  if (was.anyOf || is.anyOf) {
    const kept = (choice) => now.some((it) => !schemaLosses({ ...choice, default: undefined }, it).length);
    return before.every(kept) ? [] : [`${at} lost a form`];
  }
  const list = (value) => value === undefined ? undefined : [value].flat();
  const lacks = (old, current) => current && (!old || old.some((it) => !current.includes(it)));
  const types = list(is.type)?.flatMap((type) => type === "number" ? [type, "integer"] : type);
  return [
    // Items of any kind are listed with no type, or with every type that a client can be told of.
    was.type && lacks(list(was.type), types) && "lost a type",
    lacks(was.enum ?? list(was.const), is.enum ?? list(is.const)) && "lost a value",
    was.default !== undefined && JSON.stringify(was.default) !== JSON.stringify(is.default) && "has another default",
    is.pattern && is.pattern !== was.pattern && "has another pattern",
    ...LOWER_BOUNDS.map((bound) => is[bound] > (was[bound] ?? -Infinity) && `has a higher ${bound}`),
    ...UPPER_BOUNDS.map((bound) => is[bound] < (was[bound] ?? Infinity) && `has a lower ${bound}`),
    ...(is.required ?? []).map((key) => !was.required?.includes(key) && `now requires ${key}`),
  ].filter(Boolean).map((loss) => `${at} ${loss}`).concat(
    Object.entries(was.properties ?? {}).flatMap(([key, it]) => schemaLosses(it, is.properties?.[key], `${at}.${key}`)),
    was.items ? schemaLosses(was.items, is.items ?? true, `${at}[]`) : [],
    was.additionalProperties === false
      ? []
      : schemaLosses(was.additionalProperties ?? true, is.additionalProperties ?? true, `${at}.*`),
  );
}
