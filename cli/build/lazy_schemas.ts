/** One of the SDK's source files, as the bundler prints it under a comment with its path. */
export const SDK_CORE_FILE =
  /^\/\/ node_modules\/.*\/@modelcontextprotocol\/core\/.*\n(?:(?!\/\/ node_modules\/).*\n)*/gm;

/** A top-level `var NameSchema = …;`, on one line or closed at the start of a later one. */
const SCHEMA = /^var (\w+Schema\d*) = (.*|.*[^;\n]\n(?:[ })\]].*\n)*?[})\]].*);$/gm;

const LAZY_SCHEMA = `function lazySchema(make) {
  let schema;
  const real = () => schema ??= make();
  return new Proxy({}, {
    get: (_, key) => real()[key],
    has: (_, key) => key in real(),
    set: (_, key, value) => Reflect.set(real(), key, value),
    getPrototypeOf: () => Object.getPrototypeOf(real()),
  });
}
`;

/** Makes each schema build itself on first use. Building all 170 at import is a fifth of the server's start. */
export function withLazySchemas(source: string, offset: number): string {
  const name = `lazySchema${offset}`;
  return LAZY_SCHEMA.replace("lazySchema", name) + source.replace(SCHEMA, `var $1 = ${name}(() => $2);`);
}
