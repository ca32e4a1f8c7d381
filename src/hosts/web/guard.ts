// Whoever can use this server can run commands as the user, so every request passes here first.
import { randomBytes, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];
const HEADERS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

export const isLoopback = (hostname: string): boolean => LOOPBACK.includes(hostname);

const newSecret = () => randomBytes(24).toString("hex");

function same(given: string | undefined, secret: string): boolean {
  const bytes = Buffer.from(given ?? "");
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret));
}

/**
 * The token is no cookie, since a browser sends those to every port of a host, the agent's own servers included.
 * `launch` stands in for it once, on the command line that opens the browser, where other users can read it.
 */
export function createGuard(hostname: string) {
  const [token, launch] = [newSecret(), newSecret()];
  let launched = false;
  const guard: MiddlewareHandler = async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    // Any port is accepted, so that a tunnel works. A name that was rebound to this address is not.
    const host = c.req.header("host")?.toLowerCase() ?? "";
    const name = host.replace(/:\d+$/, "");
    if (name !== hostname && !isLoopback(name)) return c.text("This server does not answer to that host name.", 403);
    const origin = c.req.header("origin");
    if (origin !== undefined && origin !== `http://${host}`) return c.text("Other sites may not use this server.", 403);

    const page = c.req.path === "/";
    if (page && !launched && same(c.req.query("launch"), launch)) {
      launched = true;
      return c.redirect(`/?token=${token}`);
    }
    if (same(page ? c.req.query("token") : c.req.header("authorization")?.replace(/^Bearer /, ""), token))
      return next();
    return c.text("The token is missing or out of date. Open the address that sworn web printed.", 401);
  };
  return { guard, token, launch };
}
