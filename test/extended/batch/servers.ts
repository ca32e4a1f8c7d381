// PostgreSQL and Temporal on loopback, each with a folder that outlives a restart.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { vi } from "vitest";
import { steadyPort } from "../../support/port.ts";

async function serve(folder: string, [command, ...args]: string[], user: object, signal: any, ready: () => unknown) {
  let child: any;
  let exited: Promise<unknown>;
  const start = () => {
    child = spawn(command, args, { ...user, cwd: folder, stdio: "ignore" });
    exited = once(child, "exit");
    return vi.waitFor(ready, { timeout: 90_000, interval: 300 });
  };
  const stop = () => {
    child.kill(signal);
    return exited;
  };
  await start();
  return {
    restart: () => stop().then(start),
    close: () => stop().then(() => rmSync(folder, { recursive: true, force: true })),
  };
}

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "sworn-postgres-"));
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  execFileSync("initdb", ["-D", folder, "-U", "sworn", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"], {
    ...user,
    cwd: "/",
  });
  const port = await steadyPort();
  const urlOf = (name: string) => `postgres://sworn@127.0.0.1:${port}/${name}`;
  async function sql(url: string, text: string) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  const command = ["postgres", "-D", folder, "-h", "127.0.0.1", "-p", `${port}`, "-k", ""];
  let made = 0;
  return {
    // SIGQUIT is a crash: the next start recovers from the write-ahead log.
    ...(await serve(folder, command, user, "SIGQUIT", () => sql(urlOf("postgres"), "select 1"))),
    async database() {
      const url = urlOf(`test${++made}`);
      await sql(urlOf("postgres"), `create database test${made}`);
      return { url, sql: (text: string) => sql(url, text) };
    },
  };
}

export async function startTemporal() {
  const folder = mkdtempSync(join(tmpdir(), "sworn-temporal-"));
  const address = `127.0.0.1:${await steadyPort()}`;
  const cli = (...args: string[]) => promisify(execFile)("temporal", [...args, "--address", address]);
  const command = `temporal server start-dev --headless --ip 127.0.0.1 --port ${address.split(":")[1]} --db-filename db`;
  const server = await serve(folder, command.split(" "), {}, "SIGKILL", () => cli("workflow", "count"));
  return { ...server, address, cli };
}
