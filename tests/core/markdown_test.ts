import assert from "node:assert/strict";
import { htmlToMarkdown } from "../../core/syntax/markdown.ts";

Deno.test("a table that lays out a page is read as that page, and a table of data inside it stays one", () => {
  const html = `<table><caption>Shop</caption><tr><td><h2>Menu</h2><a href="/tea">Tea</a><script>hidden()</script></td>
    <td><table><tr><th>Size</th><th>Price</th></tr><tr><td>Small</td><td>2.50</td></tr></table></td></tr></table>`;
  assert.deepEqual(htmlToMarkdown(html, "https://shop.test/").split("\n\n"), [
    "Shop",
    "## Menu",
    "[Tea](https://shop.test/tea)",
    "| Size | Price |\n| --- | --- |\n| Small | 2.50 |",
  ]);
});

Deno.test("preformatted text is fenced and unescaped, unless it lists links", () => {
  const html = "<pre><span>def</span> f(a_b):<br>    return a_b * 2<!-- c --><style>x</style>\n# ```\n</pre>";
  assert.equal(htmlToMarkdown(html), "````\ndef f(a_b):\n    return a_b * 2\n# ```\n````");
  assert.equal(htmlToMarkdown('<pre><code class="language-js">a_b</code></pre>'), "```js\na_b\n```");
  assert.equal(htmlToMarkdown('<pre><a href="a.txt">a.txt</a> 12</pre>'), "[a.txt](a.txt) 12");
});

Deno.test("a cell keeps each of its bars, a head has one rule, and a span is no wider than in a browser", () => {
  const html = "<table><tr><th>Sign<th>Use<tr><td>||<td><code>a || b</code></table>";
  assert.match(htmlToMarkdown(html), /^\| \\\|\\\| \| `a \\\|\\\| b` \|$/m);
  const twoHeads = "<table><thead><tr><th>a<th>b<tr><th>c<th>d<tbody><tr><td>e<td>f</table>";
  assert.equal(htmlToMarkdown(twoHeads), "| a   | b   |\n| --- | --- |\n| c   | d   |\n| e   | f   |");
  assert.ok(htmlToMarkdown("<table><tr><th>a<th>b<tr><td colspan=200000>c<td>d</table>").length < 10_000);
});
