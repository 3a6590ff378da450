/** One of the SDK's source files, as the bundler prints it under a comment with its path. */
export const SDK_CORE_FILE =
  /^\/\/ \S*node_modules\/@modelcontextprotocol\/core\/.*\n(?:(?!\/\/ \S*node_modules\/).*\n)*/gm;

/** The function that makes all the schemas of one protocol revision, at its first message. */
export const SDK_REVISION_BUILDER = /^function build(?:\$\d+)?\d*\(\) \{\n {2}const \w+Schema.*\n(?:(?!\}).*\n)*/gm;

/** `var NameSchema = …;` at the top level or `const` in a function, on one line or closed at its own indentation. */
const SCHEMA = /^( {2}|)(var|const) (\w+Schema[$\d]*) = (.*|.*[^;\n]\n(?:\1[ })\]].*\n)*?\1[})\]].*);$/gm;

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

/** Makes each schema build itself on first use. Building them all is a quarter of the server's start. */
export function withLazySchemas(source: string, offset: number): string {
  const name = `lazySchema${offset}`;
  return LAZY_SCHEMA.replace("lazySchema", name) + source.replace(SCHEMA, `$1$2 $3 = ${name}(() => $4);`);
}
