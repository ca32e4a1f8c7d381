// The parts around a real server: the built CLI, a notary, and a proxy that makes the model guess.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

const SWORN = fileURLToPath(new URL("../../dist/sworn.cjs", import.meta.url));

export const home = mkdtempSync(join(tmpdir(), "sworn-real-"));
export const project = join(home, "project");
mkdirSync(project);
after(() => rmSync(home, { recursive: true, force: true }));

/** No key of the user's is passed on, so no other provider can be reached. */
export function start(args, env = {}) {
  const options = {
    cwd: project,
    env: { PATH: process.env.PATH, HOME: home, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  };
  return spawn(process.execPath, [SWORN, ...args], options);
}

export async function finish(child) {
  const text = async (stream) => Buffer.concat(await stream.toArray()).toString();
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, status };
}

/** Two ways to reach a server. Each gives the flags for `run` and `verify`. */
export const ways = {
  direct: async (_test, url, api, flags) => ({
    run: ["--base-url", url, "--api", api, "--model", "small", ...flags],
    verify: ["--require", "integrity"],
  }),

  async notary(test, url, api, flags) {
    const dir = mkdtempSync(join(home, "notary-"));
    const route = ["--upstream", url, "--api", api, "--price", "1,1", ...flags];
    const child = start(["notary", "--dir", dir, "--port", "0", ...route]);
    const closed = once(child, "close");
    test.after(() => child.kill() && closed);
    child.stderr.resume();
    const [line] = await once(createInterface(child.stdout), "line");
    return {
      run: ["--notary", /http:\/\/[\d.]+:\d+/.exec(line)[0], "--budget", "1"],
      env: { SWORN_NOTARY_TOKEN: readFileSync(join(dir, "token"), "utf8").trim() },
      verify: ["--trust", join(dir, "trust"), "--require", "integrity,exchanges,complete,budget"],
    };
  },
};

const DECLARE = {
  "/v1/chat/completions": (name, parameters) => ({ type: "function", function: { name, parameters } }),
  "/v1/responses": (name, parameters) => ({ type: "function", name, parameters }),
  "/v1/messages": (name, input_schema) => ({ name, input_schema }),
};

/** A proxy that replaces fields of each request. Replies pass through untouched. */
async function altering(test, url, fieldsFor) {
  const proxy = createServer(async (incoming, outgoing) => {
    let body = Buffer.concat(await incoming.toArray()).toString();
    if (body) body = JSON.stringify({ ...JSON.parse(body), ...fieldsFor(incoming.url, body) });
    const upstream = request(new URL(incoming.url, url), { method: incoming.method, agent: false }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    upstream.on("error", () => outgoing.destroy()).end(body);
    outgoing.on("close", () => upstream.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  test.after(() => proxy.close());
  return `http://127.0.0.1:${proxy.address().port}/v1`;
}

/**
 * The server's grammar holds arguments to a tool's schema, so a call cannot be sloppy. This proxy offers only the tool that
 * the prompt names, as in "Call read: ...", with no schema.
 */
export const guessing = (test, url) =>
  altering(test, url, (path, body) => ({
    tools: [DECLARE[path](/Call (\w+):/.exec(body)[1], { type: "object", additionalProperties: true })],
  }));

/** As if the server had been started with this output cap. */
export const capping = (test, url, tokens) =>
  altering(test, url, (path) => ({ [path.endsWith("responses") ? "max_output_tokens" : "max_tokens"]: tokens }));
