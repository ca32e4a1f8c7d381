import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const WAIT_MS = 300_000;

/** Waits for the browser to come back from a sign-in. Only a request that carries `state` counts. */
export async function listenForCallback(port: number, state: string) {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  let timer: NodeJS.Timeout;
  const answer = new Promise<{ authorizationCode: string; iss?: string }>((resolve, reject) => {
    timer = setTimeout(reject, WAIT_MS, new Error("nobody finished the sign-in within 5 minutes"));
    server.on("request", (request, response) => {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      const [code, isOurs] = [query.get("code"), query.get("state") === state];
      response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", connection: "close" });
      response.end(
        isOurs ? "You can close this page and go back to Sworn." : "This is not the sign-in that Sworn began.",
      );
      if (!isOurs) return;
      if (code) resolve({ authorizationCode: code, iss: query.get("iss") ?? undefined });
      else reject(new Error(`the sign-in was refused: ${query.get("error_description") ?? query.get("error")}`));
    });
  });
  answer.catch(() => {}); // The flow may fail before anybody waits for this.
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    answer,
    close() {
      clearTimeout(timer);
      server.close();
    },
  };
}
