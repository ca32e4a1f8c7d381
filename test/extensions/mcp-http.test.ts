import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { call, scratch } from "../support/index.ts";

/** A server with its own sign-in. Changing `state` expires the token or forgets the session. */
async function protectedServer() {
  const state = { token: "one", session: "a", grants: [] as string[] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const reply = (status: number, json?: object) => {
      const session = status === 200 ? { "mcp-session-id": state.session } : {};
      response.writeHead(status, { "content-type": "application/json", ...session }).end(JSON.stringify(json));
    };
    if (request.url === "/.well-known/oauth-authorization-server") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
      return reply(200, {
        issuer: url,
        ...endpoints,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    }
    if (request.url === "/token") {
      state.grants.push(String(new URLSearchParams(body).get("grant_type")));
      return reply(200, { access_token: state.token, token_type: "Bearer", refresh_token: "again" });
    }
    if (request.url === "/mcp/") return void response.writeHead(307, { location: "/mcp" }).end();
    if (request.url !== "/mcp") return reply(404);
    if (request.headers.authorization !== `Bearer ${state.token}`) return reply(401);
    if (request.method !== "POST") return reply(405);
    const { id, method, params } = JSON.parse(body);
    if (method !== "initialize" && request.headers["mcp-session-id"] !== state.session) return reply(404);
    if (id === undefined) return reply(202);
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } },
      "tools/list": { tools: [{ name: "who", inputSchema: { type: "object" } }] },
      "tools/call": {
        content: [{ type: "text", text: `${request.headers["x-team"]} ${state.token} ${state.session}` }],
      },
    }[method as string];
    reply(200, { jsonrpc: "2.0", id, result });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url: string = `http://127.0.0.1:${(server.address() as any).port}`;
  return { url: `${url}/mcp`, state };
}

test("a sign-in is kept, refreshed and forgotten, and a lost session is begun again", async () => {
  const { url, state } = await protectedServer();
  const mcpServers = { s: { url, headers: { "X-Team": "red" }, oauth: { clientId: "sworn" } } };
  const box = scratch({ "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers }) });
  const refused = { code: 1, stdout: expect.stringContaining("sworn mcp login s") };
  expect(await box.sworn(["mcp", "list"])).toMatchObject(refused);

  const login = box.sworn(["mcp", "login", "s"], { env: { BROWSER: "true" } });
  await expect.poll(() => login.output.stderr).toMatch(/open http\S+\n/);
  const query = new URL(/http\S+/.exec(login.output.stderr)?.[0] as string).searchParams;
  const callback = (given: unknown) => fetch(`${query.get("redirect_uri")}?code=c&state=${given}`);
  expect((await callback("another")).status).toBe(400);
  await callback(query.get("state"));
  expect(await login).toMatchObject({ code: 0, stdout: "Signed in to s.\n" });

  const after = (change: object) => () => Object.assign(state, change) && call("mcp__s__who");
  const model = await box.model([after({}), after({ token: "two" }), after({ session: "b" })]);
  await box.run("go");
  expect(model.requests[3].results).toEqual(["red one a", "red two a", "red two b"]);
  expect(state.grants).toEqual(["authorization_code", "refresh_token"]);

  await box.sworn(["mcp", "logout", "s"]);
  expect(await box.sworn(["mcp", "list"])).toMatchObject(refused);
});

test("a redirect within the server is followed", async () => {
  const { url } = await protectedServer();
  const box = scratch();
  await box.sworn(["mcp", "add", "s", `${url}/`, "-H", "Authorization: Bearer one"]);
  expect((await box.sworn(["mcp", "list"])).stdout).toContain("mcp__s__who");
});

test("a URL with no type may be a server of the older transport", async () => {
  let events: any;
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      events = response.writeHead(200, { "content-type": "text/event-stream" });
      return void events.write("event: endpoint\ndata: /messages\n\n");
    }
    const { id, params } = JSON.parse(await text(request));
    response.writeHead(request.url === "/messages" ? 202 : 405).end();
    const result = { ...params, capabilities: {}, serverInfo: { name: "old", version: "1" } };
    if (id !== undefined) events?.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const box = scratch();
  await box.sworn(["mcp", "add", "old", `http://127.0.0.1:${(server.address() as any).port}/sse`]);
  box.write("~/.config/sworn/mcp.json", box.read("~/.config/sworn/mcp.json").replace('"type": "http",', ""));
  expect((await box.sworn(["mcp", "list"])).stdout).toBe("old: connected, 0 tools\n");
});
