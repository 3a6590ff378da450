// What a row sets its files, pages, model and server up in.
import { type ModelRequest, type Reply as ModelReply, serveModels } from "../../support/models.ts";
import type { Project } from "../../support/project.ts";
import { LOOPBACK_ONLY } from "../../tools/browser/support.ts";
import { capped, encode, type Reply, type ServerOptions, startServer } from "./server.ts";

export type Call = [tool: string, input: object];
type Page = (request: Request) => Response | Promise<Response>;

export class Stage extends AsyncDisposableStack {
  /** By default it answers with as many words as the prompt starts with. */
  model: (request: ModelRequest) => ModelReply | Promise<ModelReply> = ({ prompt }) => ({
    text: Array(parseInt(prompt) || 1).fill("word "),
  });

  readonly #pages = new Map<string, Page>();
  readonly #models = this.use(serveModels((request) => this.model(request)));
  readonly #site = this.use(Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    for await (const _ of request.body ?? []);
    const { pathname } = new URL(request.url);
    const page = this.#pages.get(pathname) ?? this.#pages.get("*");
    return page?.(request) ?? new Response(null, { status: 404 });
  }));

  #server?: ReturnType<typeof startServer>;
  #options: ServerOptions = {};

  constructor(readonly project: Project) {
    super();
    this.#writeConfig({});
    this.defer(() => this.#stop());
  }

  /** It starts on first use. */
  server() {
    return this.#server ??= startServer(this.project, this.#options);
  }

  /** Later calls go to a new server, which has these settings. */
  async configure(config: object, options: ServerOptions = {}) {
    await this.#stop();
    this.#writeConfig(config);
    this.#options = options;
  }

  /** Puts a page on a loopback server, and returns its address. The path `*` stands for every other. */
  publish(path: string, page: string | Uint8Array | Page, type = "text/html") {
    const headers = { "content-type": type };
    this.#pages.set(path, typeof page === "function" ? page : () => new Response(page, { headers }));
    return `http://127.0.0.1:${this.#site.addr.port}${path.replace("*", "/")}`;
  }

  async request(method: string, params?: object) {
    return (await this.server()).request(encode(method, params));
  }

  attempt(...[name, input]: Call) {
    return this.request("tools/call", { name, arguments: input });
  }

  /** A call that prepares for the measured one, and must succeed. */
  async call(...call: Call) {
    const { text, isError } = await this.attempt(...call);
    if (isError) throw new Error(`${call[0]}: ${text.slice(0, 300)}`);
    return text;
  }

  /** The command line, under the same cap. */
  async run(args: string[], stdin?: string): Promise<Reply> {
    const { code, stdout, stderr } = await this.project.run(capped(args), { stdin }, "/bin/sh");
    return { text: stdout + stderr, isError: code !== 0 };
  }

  #writeConfig(config: object) {
    const browser = { executable_path: "chromium", args: [LOOPBACK_ONLY] };
    this.project.configure({ llm: this.#models.llm, browser, rules: { allow: [{ tool: "computer" }] }, ...config });
  }

  async #stop() {
    await (await this.#server)?.[Symbol.asyncDispose]();
    this.#server = undefined;
  }
}
