// Which nodes of each grammar define a symbol, and where their names are.
import type { Language } from "./languages.ts";
import { kindOf, type SyntaxNode } from "./parser.ts";

export interface Definition {
  kind: string;
  name: SyntaxNode;
  /** The type that it belongs to although it is written outside, such as a Go method's receiver. */
  owner?: string;
  /** Replaces the name's text. */
  label?: string;
  /** The node whose `body` ends the signature, if that is not the defining node. */
  value?: SyntaxNode | null;
}

type Reader = (node: SyntaxNode) => Definition | Definition[] | undefined;

export interface Grammar {
  definitions: Record<string, Reader>;
  /** Parents that belong to the definition when they hold no other, such as `export`. */
  wrappers: string[];
  comments: string[];
  /** Decorators, annotations and attributes. */
  decorators: string[];
}

function field(node: SyntaxNode | null, name: string): SyntaxNode | null {
  return node?.field(name as never) ?? null;
}

function fields(node: SyntaxNode, name: string): SyntaxNode[] {
  return (node.fieldChildren(name as never) as SyntaxNode[]).filter((child) => child.isNamed());
}

function named(kind: string, nameField = "name"): Reader {
  return (node) => fields(node, nameField).map((name) => ({ kind, name }));
}

function within(parents: string[], read: Reader): Reader {
  return (node) => parents.includes(kindOf(node.parent())) ? read(node) : undefined;
}

/** `Stack` for `*Stack[T]`, `&mut a::Stack<T>` and the like. */
function bareType(node: SyntaxNode | null): string | undefined {
  return node?.text().replace(/(?<=\w)[<[][^]*/, "").match(/[\p{L}\p{N}_]+/gu)?.at(-1);
}

const FUNCTION_VALUES = ["arrow_function", "function_expression", "generator_function"];

/** A name that is given a value, which may be a function or a class. */
function binding(nameField: string, valueField: string, otherwise?: string): Reader {
  return (node) => {
    const [name, value] = [field(node, nameField), field(node, valueField)];
    const kind = FUNCTION_VALUES.includes(kindOf(value)) ? "function" : kindOf(value) === "class" ? "class" : otherwise;
    if (!name || !kind || kindOf(name).endsWith("_pattern")) return undefined;
    if (kindOf(name) !== "member_expression") return { kind, name, value };
    return {
      kind,
      name: field(name, "property")!,
      owner: field(name, "object")!.text().replace(".prototype", ""),
      value,
    };
  };
}

const JAVASCRIPT: Grammar = {
  definitions: {
    function_declaration: named("function"),
    generator_function_declaration: named("function"),
    class_declaration: named("class"),
    method_definition: named("method"),
    variable_declarator: (node) => {
      const topLevel = ["program", "export_statement", "ambient_declaration"].includes(kindOf(node.parent()?.parent()));
      return binding("name", "value", topLevel ? "variable" : undefined)(node);
    },
    pair: (node) => kindOf(node.parent()?.parent()) === "variable_declarator" ? binding("key", "value")(node) : [],
    assignment_expression: within(["expression_statement"], binding("left", "right")),
    export_statement: (node) => {
      const value = field(node, "value");
      const name = node.children().find((child) => kindOf(child) === "default");
      if (!name || !value || kindOf(value) === "identifier") return undefined;
      const kind = FUNCTION_VALUES.includes(kindOf(value)) ? "function" : "variable";
      return { kind: kindOf(value) === "class" ? "class" : kind, name, value };
    },
  },
  wrappers: [
    "export_statement",
    "ambient_declaration",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
  ],
  comments: ["comment"],
  decorators: ["decorator"],
};

const TYPESCRIPT: Grammar = {
  ...JAVASCRIPT,
  definitions: {
    ...JAVASCRIPT.definitions,
    function_signature: named("function"),
    abstract_class_declaration: named("class"),
    interface_declaration: named("interface"),
    type_alias_declaration: named("type"),
    enum_declaration: named("enum"),
    internal_module: named("namespace"),
    module: named("namespace"),
    method_signature: within(["interface_body", "class_body"], named("method")),
    abstract_method_signature: named("method"),
    property_signature: within(["interface_body"], named("field")),
    public_field_definition: binding("name", "value", "field"),
  },
};

const PYTHON: Grammar = {
  definitions: {
    function_definition: named("function"),
    class_definition: named("class"),
    type_alias_statement: named("type", "left"),
    assignment: within(["expression_statement"], (node) => {
      const name = field(node, "left");
      return name && kindOf(name) === "identifier" ? { kind: "variable", name } : undefined;
    }),
  },
  wrappers: ["decorated_definition", "expression_statement"],
  comments: ["comment"],
  decorators: ["decorator"],
};

const GO: Grammar = {
  definitions: {
    function_declaration: named("function"),
    method_declaration: (node) => {
      const receiver = field(node, "receiver")?.namedChildren()[0] ?? null;
      return { kind: "method", name: field(node, "name")!, owner: bareType(field(receiver, "type")) };
    },
    type_spec: (node) => named(/^(struct|interface)_type$/.exec(kindOf(field(node, "type")))?.[1] ?? "type")(node),
    type_alias: named("type"),
    method_elem: named("method"),
    field_declaration: named("field"),
    const_spec: named("constant"),
    var_spec: named("variable"),
  },
  wrappers: ["type_declaration", "const_declaration", "var_declaration"],
  comments: ["comment"],
  decorators: [],
};

const RUST: Grammar = {
  definitions: {
    function_item: named("function"),
    function_signature_item: named("function"),
    struct_item: named("struct"),
    union_item: named("struct"),
    enum_item: named("enum"),
    enum_variant: named("variant"),
    field_declaration: named("field"),
    trait_item: named("trait"),
    impl_item: (node) => ({ kind: "impl", name: field(node, "type")!, label: bareType(field(node, "type")) }),
    mod_item: named("module"),
    type_item: named("type"),
    const_item: named("constant"),
    static_item: named("variable"),
    macro_definition: named("macro"),
  },
  wrappers: [],
  comments: ["line_comment", "block_comment"],
  decorators: ["attribute_item"],
};

const javaFields: Reader = (node) =>
  fields(node, "declarator").map((declarator) => ({ kind: "field", name: field(declarator, "name")! }));

const JAVA: Grammar = {
  definitions: {
    class_declaration: named("class"),
    record_declaration: named("class"),
    interface_declaration: named("interface"),
    annotation_type_declaration: named("interface"),
    enum_declaration: named("enum"),
    enum_constant: named("variant"),
    method_declaration: named("method"),
    constructor_declaration: named("constructor"),
    compact_constructor_declaration: named("constructor"),
    field_declaration: javaFields,
    constant_declaration: javaFields,
  },
  wrappers: [],
  comments: ["line_comment", "block_comment"],
  decorators: ["annotation", "marker_annotation"],
};

/** C buries a name under its pointers, arrays and parameters. The innermost of those says what the name is. */
function declared(otherwise: string): Reader {
  return (node) =>
    fields(node, "declarator").flatMap((declarator) => {
      let name: SyntaxNode | undefined = declarator;
      let innermost = "";
      while (name && kindOf(name).endsWith("_declarator")) {
        if (kindOf(name) !== "parenthesized_declarator") innermost = kindOf(name);
        name = field(name, "declarator") ?? name.namedChildren().at(-1);
      }
      const owners = [];
      while (name && kindOf(name) === "qualified_identifier") {
        owners.push(bareType(field(name, "scope")));
        name = field(name, "name") ?? undefined;
      }
      const kind = innermost === "function_declarator" && otherwise !== "type" ? "function" : otherwise;
      return name ? [{ kind, name, owner: owners.filter(Boolean).join(".") || undefined }] : [];
    });
}

function withBody(kind: string): Reader {
  return (node) => field(node, "body") ? named(kind)(node) : undefined;
}

const C: Grammar = {
  definitions: {
    function_definition: declared("function"),
    declaration: declared("variable"),
    field_declaration: declared("field"),
    type_definition: declared("type"),
    struct_specifier: withBody("struct"),
    union_specifier: withBody("struct"),
    enum_specifier: withBody("enum"),
    preproc_def: named("macro"),
    preproc_function_def: named("macro"),
  },
  wrappers: ["template_declaration"],
  comments: ["comment"],
  decorators: ["attribute_declaration"],
};

export const GRAMMARS: Record<Language, Grammar> = {
  typescript: TYPESCRIPT,
  tsx: TYPESCRIPT,
  javascript: {
    ...JAVASCRIPT,
    definitions: { ...JAVASCRIPT.definitions, field_definition: binding("property", "value", "field") },
  },
  python: PYTHON,
  go: GO,
  rust: RUST,
  java: JAVA,
  c: C,
  cpp: {
    ...C,
    definitions: {
      ...C.definitions,
      class_specifier: withBody("class"),
      namespace_definition: named("namespace"),
      alias_declaration: named("type"),
      concept_definition: named("type"),
    },
  },
  bash: {
    definitions: {
      function_definition: named("function"),
      variable_assignment: within(["program", "declaration_command"], named("variable")),
    },
    wrappers: ["declaration_command"],
    comments: ["comment"],
    decorators: [],
  },
};
