// fetch over TLS, through the built command, against a server and a certificate of the test's own.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { call, scratch } from "../../support/index.ts";

test("a page comes only from a server whose certificate is trusted and names it", async () => {
  const box = scratch({ "~/.config/sworn/config.jsonc": `{ "privateHosts": ["localhost", "127.0.0.1"] }` });
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 2 -subj /CN=localhost";
  execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=DNS:localhost"], {
    cwd: box.cwd,
    stdio: "pipe",
  });
  const names: unknown[] = [];
  const server = createServer({ key: box.read("key"), cert: box.read("cert") }, ({ url, socket }, response) => {
    names.push((socket as any).servername);
    if (url === "/old") response.writeHead(301, { location: "/new" }).end();
    else response.writeHead(200, { "content-type": "text/html" }).end("<h1>Over TLS</h1>");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const fetched = async (host: string) => {
    const model = await box.model([
      call("fetch", { url: `https://${host}:${(server.address() as any).port}/old` }),
      ".",
    ]);
    await box.run("--allow-network", "Go");
    return model.requests[1]?.result;
  };

  expect(await fetched("localhost")).toMatch(/Cannot fetch .*self.signed certificate/);
  box.env.NODE_EXTRA_CA_CERTS = box.path("cert");
  expect(await fetched("127.0.0.1")).toMatch(/Cannot fetch .*does not match/);
  expect(names).toEqual([]);
  expect(await fetched("localhost")).toMatch(/\/new\]\n# Over TLS/);
  expect(names).toEqual(["localhost", "localhost"]);
  box.write("~/.config/sworn/config.jsonc", "{}");
  expect(await fetched("localhost")).toContain("private address");
});
