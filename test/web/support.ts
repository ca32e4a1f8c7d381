import { expect, onTestFinished } from "vitest";
import { View } from "../../src/hosts/view/index.ts";
import type { scratch } from "../support/index.ts";

export type Box = ReturnType<typeof scratch>;

/** Runs `sworn web`, against the scripted model if one is given. */
export async function serve(box: Box, model?: { url: string }, flags: string[] = [], env = {}) {
  const route = model ? ["--base-url", model.url, "--model", "scripted"] : [];
  const process = box.sworn(["web", "--no-open", ...route, ...flags], { env });
  await expect
    .poll(() => process.output.stdout || (process.child.exitCode && process.output.stderr))
    .toMatch(/^http.*\n/);
  const url = new URL(process.output.stdout.trim());
  const headers = { authorization: `Bearer ${url.searchParams.get("token")}` };
  const request = (path: string, body?: unknown, signal?: AbortSignal) =>
    fetch(new URL(`/api/${path}`, url), { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  async function ask(path: string, body?: unknown): Promise<any> {
    const response = await request(path, body);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** Follows a session's stream as the browser does. */
  async function watch(id: string, view = new View()) {
    const leaving = new AbortController();
    onTestFinished(() => leaving.abort());
    const response = await request(`sessions/${id}/stream?from=${view.state.events.length}`, undefined, leaving.signal);
    const watcher = {
      view,
      source: "",
      seqs: [] as number[],
      leave: () => leaving.abort(),
      ends: () => view.main.blocks.flatMap((block) => (block.type === "summary" ? block.end.reason : [])),
    };
    const read = async () => {
      let rest = "";
      for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
        const lines = (rest + text).split("\n");
        rest = lines.pop()!;
        for (const { source, updates = [] } of lines.map((line) => JSON.parse(line))) {
          if (source) view.forgetInFlight();
          watcher.source = source ?? watcher.source;
          for (const update of updates) {
            if (update.type === "event") watcher.seqs.push(update.event.seq);
            view.apply(update);
          }
        }
      }
    };
    read().catch(() => {});
    await expect.poll(() => watcher.source).not.toBe("");
    return watcher;
  }
  return { child: process.child, ended: () => process, url, headers, request, ask, watch };
}

/** The start of a reply that never ends. */
export const unfinished = (content: string) => ({
  frames: [`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`],
  hang: true as const,
});
