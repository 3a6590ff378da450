import type * as lsp from "vscode-languageserver-protocol";
import { indentUnit } from "../../core/kit/syntax.ts";
import { nameOf } from "../../core/kit/system.ts";
import { VERSION } from "../../core/kit/tool.ts";
import { pathOf, uriOf } from "./positions.ts";
import type { Session } from "./session.ts";

const CAPABILITIES: lsp.ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  window: { workDoneProgress: true },
  workspace: {
    applyEdit: true,
    configuration: true,
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true, resourceOperations: ["create", "rename", "delete"] },
    didChangeWatchedFiles: { dynamicRegistration: true },
    fileOperations: { dynamicRegistration: true, willRename: true },
    symbol: {},
  },
  textDocument: {
    synchronization: { didSave: true },
    publishDiagnostics: { versionSupport: true, dataSupport: true },
    diagnostic: { dynamicRegistration: true },
    hover: { contentFormat: ["markdown", "plaintext"] },
    completion: { completionItem: { labelDetailsSupport: true } },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    callHierarchy: {},
    rename: {},
    codeAction: {
      codeActionLiteralSupport: { codeActionKind: { valueSet: ["", "quickfix", "refactor", "source"] } },
      dataSupport: true,
      disabledSupport: true,
      resolveSupport: { properties: ["edit"] },
    },
  },
  experimental: { serverStatusNotification: true },
};

/** What a server can do, by the capability's name or by the method that it registered later. */
export interface Abilities extends lsp.ServerCapabilities {
  registered: Set<string>;
}

/** Starts the conversation, and from then on answers the server's questions about its client. */
export async function handshake(
  { connection, spec, root, projectOptions, documents }: Session,
  signal: AbortSignal,
): Promise<Abilities> {
  const { rpc } = connection;
  const registered = new Set<string>();
  const workspaceFolders = [{ uri: uriOf(root), name: nameOf(root) }];
  rpc.onRequest("workspace/workspaceFolders", () => workspaceFolders);
  rpc.onRequest("workspace/configuration", ({ items }: lsp.ConfigurationParams) => {
    const settings = { [spec.name]: spec.initialization_options, ...spec.settings };
    return items.map(({ section, scopeUri = "" }) => {
      if (section !== "formattingOptions") return section ? sectionOf(settings, section) : spec.settings ?? {};
      // typescript-language-server indents the code that it writes by this.
      const unit = indentUnit(documents.get(pathOf(scopeUri) ?? "")?.lines.text ?? "") ?? "  ";
      return { insertSpaces: unit !== "\t", tabSize: unit === "\t" ? 4 : unit.length };
    });
  });
  rpc.onRequest("client/registerCapability", ({ registrations }: lsp.RegistrationParams) => {
    for (const { method } of registrations) registered.add(method);
    return null;
  });
  // Refreshes, prompts and progress tokens need only an answer, and an edit that nobody asked for is declined.
  rpc.onRequest((method) => method === "workspace/applyEdit" ? { applied: false } : null);
  rpc.listen();
  const params: lsp.InitializeParams = {
    // In a sandbox the server could not see hanzo's process, and would exit. It ends when its input closes.
    processId: null,
    clientInfo: { name: "hanzo", version: VERSION },
    rootUri: uriOf(root),
    workspaceFolders,
    capabilities: CAPABILITIES,
    initializationOptions: { ...projectOptions, ...spec.initialization_options },
  };
  const { capabilities } = await connection.request<lsp.InitializeResult>("initialize", params, signal);
  connection.notify("initialized", {});
  return { ...capabilities, registered };
}

function sectionOf(settings: Record<string, unknown>, section: string): unknown {
  const nested = section.split(".").reduce((value, key) => value?.[key] as typeof settings, settings);
  return settings[section] ?? nested ?? {};
}
