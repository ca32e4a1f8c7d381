import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { assetPath } from "../../plugin/assets.ts";
import { codeOf, messageOf, SwornError } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { createApi } from "./api.ts";
import { createGuard } from "./guard.ts";
import type { Place } from "./room.ts";

/** The largest image that a session takes fits, in base64. */
const LARGEST_BODY = 80 * 2 ** 20;
const TOO_LARGE = "The message is over 80 MB. Attach fewer or smaller images.";
const STATUS = { not_found: 404, denied: 403, locked: 409, limit: 413 } as const;

export interface WebOptions extends Omit<Place, "paths"> {
  /** The agent of the folder that the server was started in. */
  home: Agent;
  /** As in a URL: an IPv6 address is in brackets. */
  hostname: string;
  port: number;
}

export async function serveWeb({ home, hostname, port, ...place }: WebOptions) {
  const page = readFileSync(assetPath("web.html"), "utf8");
  // The page states its own policy, but only a header can forbid frames.
  const policy = `${/"Content-Security-Policy" content="([^"]+)"/.exec(page)?.[1]}; frame-ancestors 'none'`;
  const { guard, token, launch } = createGuard(hostname);
  const { api, close } = createApi(home, { ...place, paths: home.paths });
  const app = new Hono()
    .use(guard, bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text(TOO_LARGE, 413) }))
    .get("/", (c) => c.html(page, 200, { "Content-Security-Policy": policy }))
    .route("/api", api)
    .onError((error, c) => {
      const expected = error instanceof SwornError || error instanceof SyntaxError;
      return c.text(messageOf(error), STATUS[codeOf(error) as keyof typeof STATUS] ?? (expected ? 400 : 500));
    });

  // The sessions in this process, and their plugins, must keep the real Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await new Promise<void>((resolve, reject) => {
    server.once("error", (cause) => {
      const advice = codeOf(cause) === "EADDRINUSE" ? "Choose another with --port." : "Check --host and --port.";
      reject(new SwornError("usage", `Cannot listen on ${hostname}:${port} (${codeOf(cause)}). ${advice}`, { cause }));
    });
    server.listen(port, hostname.replace(/^\[|\]$/g, ""), resolve);
  });
  const origin = `http://${hostname}:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${token}`,
    launchUrl: `${origin}/?launch=${launch}`,
    async close() {
      server.close();
      server.closeAllConnections();
      await close();
    },
  };
}
