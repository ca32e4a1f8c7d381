import { chmodSync, existsSync } from "node:fs";
import { get } from "node:http";
import { expect, test } from "vitest";
import { scratch } from "../support/index.ts";
import { serve } from "./support.ts";

/** `fetch` does not let a caller set Host. */
const status = (url: URL | string, headers = {}) =>
  new Promise((resolve, reject) =>
    get(url, { headers }, (got) => resolve(got.resume().statusCode)).on("error", reject),
  );

test("only a request with the token, this host and this origin is served", async () => {
  const { url, headers } = await serve(scratch());
  const api = new URL("/api/sessions", url);
  expect(url.hostname).toBe("127.0.0.1");
  expect(await status(url)).toBe(200);
  expect(await status(api, { ...headers, origin: url.origin })).toBe(200);
  expect(await status(api, { ...headers, host: "localhost:9000" })).toBe(200);

  for (const path of [
    "/",
    "/?token=",
    "/?token=é",
    `/?token=${"0".repeat(48)}`,
    "/api/sessions",
    "/api/providers",
    "/x",
  ])
    expect(await status(new URL(path, url)), path).toBe(401);
  expect(await status(`${api}${url.search}`)).toBe(401);
  for (const host of ["example.com", `127.0.0.1.example.com:${url.port}`])
    expect(await status(api, { ...headers, host }), host).toBe(403);
  for (const origin of ["https://example.com", "null", "http://127.0.0.1:1"])
    expect(await status(api, { ...headers, origin }), origin).toBe(403);

  const page = await fetch(url);
  const policy = page.headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^']+'; .*frame-ancestors 'none'$/);
  expect(policy.replace(/'sha256-[^']+'/g, "")).not.toMatch(/unsafe|\*|http/);
  expect(page.headers.get("referrer-policy")).toBe("no-referrer");
  expect(page.headers.get("set-cookie")).toBeNull();
});

test("the browser is started with an address that works once, and not with the token", async () => {
  const box = scratch({ browser: '#!/bin/sh\necho "$1" > new && mv new opened\n' });
  chmodSync(box.path("browser"), 0o755);
  const { output } = box.sworn(["web"], { env: { BROWSER: box.path("browser") } });
  await expect.poll(() => existsSync(box.path("opened")) && output.stdout).toMatch(/token/);
  const [opened, printed] = [box.read("opened").trim(), new URL(output.stdout)];
  expect(opened).not.toContain(printed.searchParams.get("token"));
  expect((await fetch(opened)).url).toBe(printed.href);
  expect((await fetch(opened)).status).toBe(401);
});

test("bad requests and flags are refused with their cause", async () => {
  const box = scratch();
  const { request, ask, url, headers } = await serve(box);
  const { id } = await ask("sessions", {});
  await expect(ask(`sessions/${id}/submit`, { text: 1 })).rejects.toThrow(/text: invalid_type/);
  await expect(ask(`sessions/${id}/submit`, { text: "/nonsense" })).rejects.toThrow(/no command \/nonsense/);
  await expect(ask(`sessions/${id}/answer`, { question: 3, allow: true })).rejects.toThrow(/not a question/);
  await expect(ask("sessions", { cwd: box.path("gone") })).rejects.toThrow(/is not a folder/);
  await expect(ask("sessions/..%2Fx/stream")).rejects.toThrow(/not a session id/);
  expect((await request("sessions/missing/stream")).status).toBe(404);
  expect((await request(`sessions/${id}/constructor`, {})).status).toBe(404);
  expect((await request(`sessions/${id}/blob`, { blob: "../../key", size: 1, sha256: "" })).ok).toBe(false);
  expect((await fetch(new URL("/api/sessions", url), { method: "POST", headers, body: "{" })).status).toBe(400);

  const taken = await box.sworn(["web", "--no-open", "--port", url.port]);
  expect([taken.code, taken.stderr]).toEqual([2, expect.stringContaining("Choose another with --port")]);
  expect((await box.sworn(["web", "--port", "70000"])).code).toBe(2);
});
