import { createServer, type RequestListener } from "node:http";
import { onTestFinished } from "vitest";
import { scratch } from "../support/index.ts";

export async function listen(handler: RequestListener) {
  const server = createServer(handler);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

export async function jsonServer(pages: Record<string, unknown>) {
  const seen: string[] = [];
  const { url } = await listen(({ url = "" }, response) => {
    seen.push(url);
    response.writeHead(pages[url] ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(pages[url]));
  });
  return { url, seen };
}

/** Resolving a vendor's route reaches no network. */
export function routeWith(settings: any, env: Record<string, string> = {}) {
  const box = scratch();
  Object.assign(box.env, env);
  return box.agent(settings).withSeams((seams) => seams.use("model").route(undefined, undefined));
}
