/** A web server on a free loopback port. Use it as `await using site = serve(handler)`. */
export function serve(handler: (request: Request, url: URL) => Response | Promise<Response>) {
  const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
  const server = Deno.serve(options, (request) => handler(request, new URL(request.url)));
  return { url: `http://127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: () => server.shutdown() };
}
