import { serve } from "../../support/http.ts";

export const REPORT = Uint8Array.from({ length: 70_000 }, (_, index) => index * 7);

const rows = (count: number) =>
  Array.from({ length: count }, (_, i) => `<tr><td>Item ${i + 1}<td>${i * 3} kg<td><button>Pick ${i + 1}</button>`);

const PAGES: Record<string, string> = {
  "/login": `<title>Log in</title><h1>Log in</h1><form method=post action=/session>
    <label>User <input name=user></label><label>Password <input name=password type=password></label>
    <button>Sign in</button></form>`,
  "/address": `<form onsubmit="event.preventDefault(); fetch('/record', {method: 'POST', body: new FormData(this)})
      .then(() => saved.textContent = 'Address saved')">
    <label>Street <input name=street></label><label>Gift <input name=gift type=checkbox></label>
    <label>Country <select name=country><option value=de>Germany<option value=jp>Japan</select></label>
    <button>Save address</button></form><p id=saved></p>`,
  "/controls": `<title>Controls</title><style>#menu:hover + p { display: block !important }</style>
    <script>const say = (text) => out.textContent = text</script><p id=out>Nothing yet</p>
    <button onclick="say('click ' + event.shiftKey)" ondblclick="say('double')"
      oncontextmenu="say('right'); return false">Press</button>
    <button disabled>Locked</button><input id=short maxlength=3><input id=day type=date>
    <button class=twin>One</button><button class=twin>Two</button>
    <button onclick="this.remove()">Vanish</button>
    <button onclick="fetch('/api/slow').then((it) => it.text()).then(say)">Load</button>
    <button onclick="say('confirm ' + confirm('Sure?'))">Ask</button>
    <button onclick="say('name ' + prompt('Name?', 'nobody'))">Name</button>
    <button onclick="alert('Careful'); say('alerted')">Warn</button>
    <a href=/popup target=_blank>Help</a><input aria-label=Note value=ab onkeyup="say('key ' + event.key)">
    <label><input type=checkbox> Agree</label>
    <select multiple aria-label=Sizes><option>S<option>M<option>L</select>
    <select id=count><option value=1>0<option value=2>1<option value=3>2</select>
    <span id=menu>Menu</span><p style="display: none">Tip shown</p>
    <div id=card draggable=true>Card</div>
    <div id=bin ondragover="return false" style="height: 40px"
      ondrop="say('dropped ' + (event.dataTransfer.files[0]?.name ?? event.dataTransfer.getData('text/plain')));
        return false">Bin</div>
    <input type=file id=hidden hidden onchange="say('chose ' + files[0].name)">
    <button onclick="document.querySelector('#hidden').click()">Choose</button>
    <div id=list style="height: 50px; overflow: auto" onscroll="say('scrolled')"><p style="height: 900px">Long</div>`,
  "/popup": `<title>Help</title><button onclick="window.close()">Done</button>`,
  "/article": `<title>Article</title><h1>Tides</h1><p>The <b>moon</b> pulls. <a href=/login>More</a></p>
    <p hidden>Draft note</p><div id=host></div><iframe srcdoc="<p>Framed words"></iframe>
    <div style="height: 9000px"></div><iframe loading=lazy src=/popup></iframe>
    <script>host.attachShadow({mode: "open"}).innerHTML = "<p>Shadow words</p>"</script>`,
  "/large": `<title>Large</title><h1>Stock</h1><table>${rows(400).join("")}</table><footer>The end</footer>`,
  "/tall": `<title>Tall</title><body style="margin: 0"><div id=band style="height: 20000px;
    background: linear-gradient(red, blue)"><h1 style="margin: 0; width: 200px; height: 50px">Top</h1></div>`,
  "/device": `<meta name=viewport content="width=device-width"><title>Device</title><h1>Device</h1>`,
};

function home(user: string, frameOrigin: string) {
  return `<title>Home</title><h1>Hello ${user}</h1><iframe src="${frameOrigin}/address" width=700></iframe>
    <form method=post action=/record enctype=multipart/form-data><label>Photo <input type=file name=photo></label>
    <button>Send</button></form><a href=/report>Export</a><button onclick="missingFunction()">Break</button>`;
}

/** A small web app on loopback. `received` has the forms that were posted, and `requests` every path. */
export function startSite() {
  const received: FormData[] = [];
  const requests: string[] = [];
  const held = Promise.withResolvers<void>();
  const html = (body: string, status = 200) =>
    new Response(`<!doctype html>${body}`, { status, headers: { "content-type": "text/html; charset=utf-8" } });
  const redirect = (location: string, headers = {}) =>
    new Response(null, { status: 303, headers: { location, ...headers } });
  const server = serve(async (request, { pathname, port }) => {
    requests.push(pathname);
    const user = /user=(\w+)/.exec(request.headers.get("cookie") ?? "")?.[1];
    switch (pathname) {
      case "/session": {
        const form = await request.formData();
        if (form.get("password") !== "pa$$ wörd") return html("Wrong password", 401);
        return redirect("/home", { "set-cookie": `user=${form.get("user")}; HttpOnly` });
      }
      case "/home":
        // Another host name puts the frame in a process of its own.
        return user ? html(home(user, `http://localhost:${port}`)) : redirect("/login");
      case "/record":
        received.push(await request.formData());
        return new Response(null, { status: 204 });
      case "/report":
        return new Response(REPORT, { headers: { "content-disposition": 'attachment; filename="report.bin"' } });
      case "/api/slow":
        await new Promise((resolve) => setTimeout(resolve, 300));
        return new Response("Loaded late");
      case "/held":
        await held.promise;
        return html("<h1>At last</h1>");
      case "/api/echo":
        return Response.json({ body: await request.text(), team: request.headers.get("x-team") });
    }
    return pathname in PAGES ? html(PAGES[pathname]) : html("<title>Lost</title>No such page", 404);
  });
  return {
    url: server.url,
    received,
    requests,
    /** Lets `/held` answer. */
    release: held.resolve,
    [Symbol.asyncDispose]: () => (held.resolve(), server[Symbol.asyncDispose]()),
  };
}
