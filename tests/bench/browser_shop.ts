// A small shop for the browser benchmark, marked up as component libraries do it.
import { serve } from "../support/http.ts";

const NAMES = ["Lamp", "Kettle", "Stool", "Clock", "Vase", "Rug"];
const FINISHES = ["Oak", "Brass", "Linen", "Slate"];
const PRODUCTS = FINISHES.flatMap((finish) => NAMES.map((name) => `${finish} ${name}`));

const links = (names: string[]) =>
  `<ul>${names.map((name) => `<li><a href="/${name.toLowerCase()}">${name}</a></li>`).join("")}</ul>`;
const field = (name: string, type = "text") =>
  `<div class=field><label for="${name}">${name}</label><div><input id="${name}" name="${name}" type=${type}></div></div>`;
const page = (title: string, body: string) =>
  `<!doctype html><title>${title}</title><link rel=icon href="data:,"><div id=app>
  <header><a href=/>Corner Shop</a><nav>${links(["Products", "Offers", "Orders", "Account", "Cart"])}</nav></header>
  <main><h1>${title}</h1>${body}</main>
  <footer>${links(["About", "Delivery", "Returns", "Privacy", "Contact"])}<p>Prices include tax.</p></footer></div>`;

const card = (name: string, index: number) =>
  `<li><div class=card><div><h2><a href="/products/${index}">${name}</a></h2><p>Made to order in two weeks.</p></div>
  <div><div class=price>€${20 + index * 3}.00</div>
  <button aria-label="Add ${name}" onclick="add('${name}')">Add</button></div></div></li>`;

const PAGES: Record<string, string> = {
  "/": page(
    "Sign in",
    `<form action=/products>${field("Email")}${field("Password", "password")}<button>Log in</button></form>`,
  ),
  "/products": page(
    "Products",
    `<div><select aria-label="Sort by" onchange="items.append(...[...items.children].reverse())">
      <option>Lowest price<option>Highest price</select></div><div role=status id=note></div>
    <ul id=items>${PRODUCTS.map(card).join("")}</ul><script>
      const add = (name) => fetch("/add?name=" + name).then(() => note.innerHTML = name + " added. <a href=/checkout>Check out</a>");
    </script>`,
  ),
  "/checkout": page(
    "Checkout",
    `<form action=/order>${["Name", "Street", "City"].map((name) => field(name)).join("")}
    <label><input type=checkbox name=terms onchange="order.disabled = !checked"> Accept the terms</label>
    <button id=order disabled>Place order</button></form>`,
  ),
  "/order": page("Order placed", `<p>Your number is 1042.</p>`),
};

/** `seen` has every address asked for, which shows whether the task was really done. */
export function startShop() {
  const seen: string[] = [];
  const server = serve((_request, { pathname, search }) => {
    seen.push(decodeURIComponent(pathname + search));
    return new Response(PAGES[pathname] ?? "", { headers: { "content-type": "text/html; charset=utf-8" } });
  });
  return { ...server, seen };
}
