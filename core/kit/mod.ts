const MODULES = {
  channel: () => import("./channel.ts"),
  config: () => import("./config.ts"),
  documents: () => import("./documents.ts"),
  explain: () => import("./explain.ts"),
  files: () => import("./files.ts"),
  glob: () => import("./glob.ts"),
  image: () => import("./image.ts"),
  input: () => import("./input.ts"),
  markdown: () => import("./markdown.ts"),
  nearest: () => import("./nearest.ts"),
  network: () => import("./network.ts"),
  offload: () => import("./offload.ts"),
  package: () => import("./package.ts"),
  policy: () => import("./policy.ts"),
  postgres: () => import("./postgres.ts"),
  processes: () => import("./processes.ts"),
  questions: () => import("./questions.ts"),
  regex: () => import("./regex.ts"),
  runtime: () => import("./runtime.ts"),
  setting: () => import("./setting.ts"),
  snapshot: () => import("./snapshot.ts"),
  store: () => import("./store.ts"),
  syntax: () => import("./syntax.ts"),
  system: () => import("./system.ts"),
  tool: () => import("./tool.ts"),
  tree: () => import("./tree.ts"),
};

/** The kit's modules, by subject. */
export type Kit = { [Subject in keyof typeof MODULES]: Awaited<ReturnType<typeof MODULES[Subject]>> };

/** Loads a module of the kit that the built-in tools are made with: `const { Store } = await kit("store")`. */
export function kit<Subject extends keyof Kit>(subject: Subject): Promise<Kit[Subject]> {
  if (Object.hasOwn(MODULES, subject)) return MODULES[subject]() as Promise<Kit[Subject]>;
  throw new TypeError(`The kit has no module "${subject}". It has ${Object.keys(MODULES).join(", ")}.`);
}
