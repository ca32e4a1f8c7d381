import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { checkAddresses, isPublic } from "../../src/plugins/web/guard.ts";
import { call, scratch } from "../support/index.ts";
import { eventually, expectVerified, results, serve } from "./support.ts";

const PAGE = `<!doctype html><html><head><title>Guide</title><style>p{}</style></head><body><nav>Menu</nav><script>run()</script>
<h2>Use</h2><p>Call snake_case, see <a href="../api">the API</a>.</p><pre>a\n  b</pre>
<table><tr><th>A</th><th>B</th></tr><tr><td></td><td>2</td></tr></table></body></html>`;

async function fetcher(privateHosts: string[], more = {}) {
  const session = await scratch().start({ allowNetwork: true, privateHosts, ...more });
  return (url: string) => session.main.call("fetch", { url });
}

test("only public addresses pass the guard, unless an entry allows one", () => {
  const closed = `0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.168.0.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fc00::1 fe80::1 fec0::1 ff02::1`;
  expect(closed.split(/\s+/).filter(isPublic)).toEqual([]);
  expect(["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"].every(isPublic)).toBe(true);
  const check = (entry: string) => () => checkAddresses(new URL("http://wiki:81"), ["8.8.8.8", "10.0.0.1"], [entry]);
  for (const entry of ["wiki", "Wiki:81", "10.0.0.1", "10.0.0.0/8"]) expect(check(entry)).not.toThrow();
  for (const entry of ["", "wiki:80", "10.1.0.0/16", "::/0"]) expect(check(entry)).toThrow("private address 10.0.0.1");
});

test("a page arrives as Markdown, stamped and untrusted, even after kill -9", async () => {
  const site = await serve((_, response) => {
    if (site.seen.length === 1) return;
    const headers = { "content-type": "text/html", "content-encoding": "gzip" };
    response.writeHead(200, { ...headers, "last-modified": "Wed, 01 Jan 2025 00:00:00 GMT" }).end(gzipSync(PAGE));
  });
  const box = scratch({ "~/.config/sworn/config.jsonc": JSON.stringify({ privateHosts: [site.host] }) });
  await box.model([call("fetch", { url: `${site.url}/docs/guide` }), "Done"]);
  const running = box.run("--allow-network", "Go");
  await eventually(() => expect(site.seen).toHaveLength(1));
  running.child.kill("SIGKILL");
  await running;
  expect((await box.run("--allow-network", "--continue")).code).toBe(0);
  await expectVerified(box);
  const session = await box.open();
  const [{ text, asOf }] = results(session);
  expect(text.split("\n").slice(1).join("\n")).toBe(
    `# Guide\n\n## Use\n\nCall snake_case, see [the API](${site.url}/api).\n\n\`\`\`\na\n  b\n\`\`\`\n\n| A | B |\n| --- | --- |\n|  | 2 |`,
  );
  expect(asOf).toMatchObject([{ source: `${site.url}/docs/guide`, date: Date.UTC(2025, 0) }]);
  expect(session.main.state.labels).toContain("untrusted");
});

test("nothing is sent without the network permission, or to a private address by name, number or redirect", async () => {
  const inner = await serve((_, response) => response.end("inner"));
  const outer = await serve(({ url }, response) => response.writeHead(302, { location: url.slice(1) }).end());
  expect((await (await fetcher([inner.host], { allowNetwork: false }))(inner.url)).text).toContain("--allow-network");
  const fetch = await fetcher([outer.host]);
  for (const url of [
    inner.url,
    `http://localhost:${inner.port}`,
    `http://2130706433:${inner.port}`,
    `${outer.url}/${inner.url}`,
  ])
    expect(await fetch(url)).toMatchObject({ status: "denied", text: expect.stringContaining("privateHosts") });
  expect((await fetch(`${outer.url}/http://localhost:${inner.port}`)).text).toContain("redirects to another host");
  expect((await fetch(`${outer.url}/file:///nothing`)).text).toContain("is not an address");
  expect(inner.seen).toEqual([]);
  expect((await (await fetcher(["localhost"]))(`http://localhost:${inner.port}`)).text).toContain("inner");
});

test("odd answers give a clear result", async () => {
  const answers = {
    "/loop": [302, { location: "/loop" }, "", "more than 10 times"],
    "/packed": [200, { "content-encoding": "gzip" }, gzipSync(Buffer.alloc(2 ** 25, 97)), "over the limit of 5 MB"],
    "/image": [200, { "content-type": "image/png" }, "x", "is not text"],
    "/gone": [404, {}, "No such page", "status 404]\nNo such page"],
    "/latin": [200, { "content-type": "text/html" }, Buffer.from("<meta charset=latin1>café", "latin1"), "café"],
    // Whether the stack holds it depends on what has been compiled. Either way there is an answer.
    "/deep": [200, { "content-type": "text/html" }, `${"<span>".repeat(50_000)}x`, /raw: true|\]\nx$/],
    "/long": [200, {}, "line\n".repeat(9000), "The whole output is in"],
  };
  const site = await serve(({ url }, response) =>
    response.writeHead(answers[url][0], answers[url][1]).end(answers[url][2]),
  );
  const fetch = await fetcher([site.host]);
  for (const [path, answer] of Object.entries(answers)) expect((await fetch(site.url + path)).text).toMatch(answer[3]);
});

test("a page that is slow to convert holds nothing up, and can be cancelled", async () => {
  const page = "<p>word <b>and</b></p>".repeat(200_000);
  const site = await serve((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(page));
  const session = await scratch().start({ allowNetwork: true, privateHosts: [site.host] });
  process.once("worker", () => void session.cancel());
  expect((await session.main.call("fetch", { url: site.url })).status).toBe("cancelled");
});

test.each([
  ["brave", { web: { results: [{ title: "T", url: "U", description: "D" }] } }, { "x-subscription-token": "k" }],
  ["tavily", { results: [{ title: "T", url: "U", content: "D" }] }, { authorization: "Bearer k" }],
  ["searxng", { results: [{ title: "T", url: "U", content: "D" }] }, {}],
] as const)("search asks %s", async (provider, answer, headers) => {
  const site = await serve((_, response) => response.end(JSON.stringify(answer)));
  const box = scratch();
  Object.assign(box.env, { BRAVE_API_KEY: "k", TAVILY_API_KEY: "k" });
  const session = await box.start({ allowNetwork: true, webSearch: { provider, url: site.url } });
  expect((await session.main.call("search", { query: "a&b" })).text).toBe("T\nU\nD");
  expect(site.seen[0].headers).toMatchObject(headers);
  expect(session.state.events.at(-1)?.labels).toContain("untrusted");
  expect((await box.start()).tools.map(({ name }) => name)).not.toContain("search");
});
