import { once } from "node:events";
import { chownSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "./scratch.ts";

async function serveAt(path: string) {
  const server = createServer().listen(path);
  onTestFinished(() => void server.close());
  await once(server, "listening");
}

test.each(["first", "later"])(
  "a socket that goes just before the %s launch does not stop the command",
  async (when) => {
    const { host, outside, sh, space } = await scratch();
    const path = `${outside}/daemon.sock`;
    await serveAt(path);
    if (when === "later") await sh("true");
    // The environment is asked for after the mounts are planned, and before they are made.
    host.find = () => rmSync(path, { force: true });
    expect((await sh("echo ran", space.within({ readOnly: true }))).text).toBe("ran\n");
  },
);

test.each([undefined, { columns: 80, rows: 24 }])(
  "nor a program that is spawned, on the terminal %j",
  async (terminal) => {
    const { host, outside, sh, space } = await scratch();
    const path = `${outside}/daemon.sock`;
    await serveAt(path);
    await sh("true");
    host.find = () => rmSync(path, { force: true });
    const started = await space.within({ readOnly: true }).spawn(["printf", "ran"], { terminal });
    let text = "";
    for await (const chunk of started.stdout) text += chunk;
    expect([text, await started.exited]).toEqual(["ran", 0]);
  },
);

test.runIf(process.getuid?.() === 0)(
  "nor, for root, a socket in a folder that only another user may enter",
  async () => {
    const { outside, sh } = await scratch();
    mkdirSync(`${outside}/theirs`, { mode: 0o700 });
    chownSync(`${outside}/theirs`, 65534, 65534);
    await serveAt(`${outside}/theirs/daemon.sock`);
    expect((await sh(`stat '${outside}/theirs/daemon.sock'`)).text).toContain("Permission denied");
  },
);
