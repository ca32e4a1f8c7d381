import { once } from "node:events";
import { createServer } from "node:net";

/** Below the ports that the system hands out, and above 10080, the last that `fetch` and browsers refuse. */
const [FIRST, COUNT] = [11_000, 20_000];
let next = process.pid * 101;

/** A free port that no other test takes before its server listens, or while that is down. */
export async function steadyPort(): Promise<number> {
  const port = FIRST + (next++ % COUNT);
  const probe = createServer().listen(port, "127.0.0.1");
  const isFree = await once(probe, "listening").then(Boolean, () => false);
  if (!isFree) return steadyPort();
  await once(probe.close(), "close");
  return port;
}
