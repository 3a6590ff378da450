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
  /** What ends the signature, in a grammar that has no `body` field for it. */
  body?: SyntaxNode | null;
  /** A later sibling that still belongs to it. */
  last?: SyntaxNode;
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

function child(node: SyntaxNode | null | undefined, ...kinds: string[]): SyntaxNode | undefined {
  return node?.children().find((it) => kinds.includes(kindOf(it)));
}

/** For what is named by a keyword, such as `init`. */
function keyword(kind: string, word: string): Reader {
  return (node) => {
    const name = child(node, word);
    return name &&
      { kind, name, body: child(node, "computed_property", "accessor_list", "arrow_expression_clause", "{") };
  };
}

const csharpFields: Reader = (node) =>
  child(node, "variable_declaration")?.namedChildren().filter((it) => kindOf(it) === "variable_declarator")
    .map((declarator) => ({ kind: "field", name: field(declarator, "name")! }));

const csharpProperty: Reader = (node) => (
  { kind: "property", name: field(node, "name")!, body: child(node, "accessor_list", "arrow_expression_clause") }
);

const CSHARP: Grammar = {
  definitions: {
    namespace_declaration: named("namespace"),
    class_declaration: named("class"),
    record_declaration: named("class"),
    struct_declaration: named("struct"),
    interface_declaration: named("interface"),
    enum_declaration: named("enum"),
    enum_member_declaration: named("variant"),
    delegate_declaration: named("type"),
    method_declaration: named("method"),
    local_function_statement: named("function"),
    constructor_declaration: named("constructor"),
    destructor_declaration: (node) => ({
      kind: "method",
      name: child(node, "~")!,
      label: `~${field(node, "name")?.text()}`,
    }),
    operator_declaration: (node) => (
      { kind: "method", name: child(node, "operator")!, label: `operator${field(node, "operator")?.text()}` }
    ),
    conversion_operator_declaration: keyword("method", "operator"),
    indexer_declaration: keyword("property", "this"),
    property_declaration: csharpProperty,
    event_declaration: csharpProperty,
    field_declaration: csharpFields,
    event_field_declaration: csharpFields,
  },
  wrappers: [],
  comments: ["comment"],
  decorators: ["attribute_list"],
};

const RUBY: Grammar = {
  definitions: {
    module: named("module"),
    class: named("class"),
    method: named("function"),
    singleton_method: named("method"),
    assignment: (node) => kindOf(field(node, "left")) === "constant" ? named("constant", "left")(node) : undefined,
    call: (node) => {
      if (!/^attr_(reader|writer|accessor)$/.test(field(node, "method")?.text() ?? "")) return undefined;
      const names = field(node, "arguments")?.namedChildren().filter((it) => kindOf(it) === "simple_symbol");
      return names?.map((name) => ({ kind: "field", name, label: name.text().slice(1) }));
    },
  },
  // As in `private def total`.
  wrappers: ["argument_list", "call"],
  comments: ["comment"],
  decorators: [],
};

const PHP: Grammar = {
  definitions: {
    namespace_definition: withBody("namespace"),
    class_declaration: named("class"),
    interface_declaration: named("interface"),
    trait_declaration: named("trait"),
    enum_declaration: named("enum"),
    enum_case: named("variant"),
    function_definition: named("function"),
    method_declaration: named("method"),
    const_declaration: (node) =>
      node.children().filter((it) => kindOf(it) === "const_element")
        .map((element) => ({ kind: "constant", name: child(element, "name")! })),
    property_declaration: (node) =>
      node.children().filter((it) => kindOf(it) === "property_element")
        .map((element) => ({ kind: "field", name: child(field(element, "name"), "name")! })),
  },
  wrappers: [],
  comments: ["comment"],
  decorators: ["attribute_list"],
};

/** Kotlin's grammar has no fields. */
function kotlinNamed(kind: string, nameKind: string): Reader {
  return (node) => {
    const name = child(node, nameKind);
    const isMarked = (word: string): boolean => kind === "class" && child(node, word) !== undefined;
    return name && {
      kind: isMarked("interface") ? "interface" : isMarked("enum") ? "enum" : kind,
      name,
      body: child(node, "class_body", "enum_class_body", "function_body"),
    };
  };
}

/** Where a property of Kotlin or Swift is not a local variable. */
const PROPERTY_HOLDERS = ["source_file", "class_body", "enum_class_body"];

const KOTLIN: Grammar = {
  definitions: {
    class_declaration: kotlinNamed("class", "type_identifier"),
    object_declaration: kotlinNamed("class", "type_identifier"),
    type_alias: kotlinNamed("type", "type_identifier"),
    function_declaration: kotlinNamed("function", "simple_identifier"),
    enum_entry: kotlinNamed("variant", "simple_identifier"),
    secondary_constructor: keyword("constructor", "constructor"),
    property_declaration: within(PROPERTY_HOLDERS, (node) => {
      const name = child(child(node, "variable_declaration"), "simple_identifier");
      let last: SyntaxNode | undefined;
      for (let next = node.next(); /^[gs]etter$|comment$/.test(kindOf(next)); next = next!.next()) {
        if (kindOf(next).endsWith("etter")) last = next!;
      }
      return name && { kind: "variable", name, last };
    }),
  },
  wrappers: [],
  comments: ["line_comment", "multiline_comment"],
  decorators: ["annotation"],
};

/** Swift's grammar also calls a function's result its `name`, so only the first counts. */
function swiftNamed(kind: string): Reader {
  return (node) => ({ kind, name: field(node, "name")! });
}

const swiftProperties: Reader = (node) =>
  fields(node, "name").flatMap((pattern) => {
    const name = child(pattern, "simple_identifier");
    return name ? [{ kind: "variable", name, body: child(node, "computed_property", "willset_didset_block") }] : [];
  });

const SWIFT: Grammar = {
  definitions: {
    class_declaration: (node) => {
      const [word, name] = [field(node, "declaration_kind")?.text() ?? "", field(node, "name")!];
      return { kind: ["struct", "enum", "extension"].includes(word) ? word : "class", name };
    },
    protocol_declaration: swiftNamed("interface"),
    typealias_declaration: swiftNamed("type"),
    associatedtype_declaration: swiftNamed("type"),
    function_declaration: swiftNamed("function"),
    protocol_function_declaration: swiftNamed("function"),
    init_declaration: keyword("constructor", "init"),
    deinit_declaration: keyword("method", "deinit"),
    subscript_declaration: keyword("method", "subscript"),
    enum_entry: named("variant"),
    property_declaration: within(PROPERTY_HOLDERS, swiftProperties),
    protocol_property_declaration: swiftProperties,
  },
  wrappers: [],
  comments: ["comment", "multiline_comment"],
  decorators: ["attribute"],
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
  csharp: CSHARP,
  ruby: RUBY,
  php: PHP,
  kotlin: KOTLIN,
  swift: SWIFT,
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
