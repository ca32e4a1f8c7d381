import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { primitives } from "../../src/plugin/index.ts";
import { fileBlobs } from "../../src/plugins/store/blobs.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { verifyFile } from "../../src/verify/file.ts";
import { bodies, scratch } from "../support/index.ts";

export const SECRET = "ACCT-7301";
export const ROW = `${SECRET},enterprise,4200\n`;

/** A model on loopback that says what it is next told to. */
export async function steered() {
  const queue: any[] = [];
  const model = await scriptedModel(() => queue.shift() ?? "done");
  onTestFinished(() => model.close());
  return Object.assign(model, { queue, heard: () => model.requests.map(({ raw }) => String(raw)).join("\n") });
}

/** A project with customers/, a "local" model that may see it, and a "hosted" one that may not. */
export async function project(files: Record<string, string> = {}, more: any = {}) {
  const box = scratch({ "customers/a.csv": ROW, "notes.md": "plain ACCT notes\n", ...files });
  const models = { local: await steered(), hosted: await steered() };
  const provider = (name: keyof typeof models) => ({
    baseUrl: models[name].url,
    api: "chat",
    models: { m: { contextWindow: 100_000 } },
  });
  const labels = {
    paths: { "customers/**": ["customer"] },
    ...more,
    sinks: { [`model:${models.local.url}/*`]: ["customer"], ...more.sinks },
  };
  const settings = { providers: { local: provider("local"), hosted: provider("hosted") }, labels };
  box.write("~/.config/sworn/config.jsonc", JSON.stringify(settings));
  const start = (model: string, options: any = {}) => box.start({ model: `${model}/m`, ...options });

  /** One turn in which the session's model makes these calls. Returns their results. */
  async function turn(session: any, ...replies: any[]) {
    const { provider } = await session.main.chosenRoute();
    const before = bodies(session, "result").length;
    models[provider as "local"].queue.push(...replies);
    expect(await session.send("Go on")).toMatchObject({ reason: "done" });
    return bodies(session, "result").slice(before);
  }

  async function audit(session: any, trust: any = { labels }) {
    await session.commit().catch(() => {});
    const path = box.recordPath(session.id);
    const blobs = fileBlobs(path.replace(/\.jsonl$/, ""));
    return (await verifyFile(readFileSync(path), { keys: [session.state.key], ...trust }, primitives, { blobs }))
      .claims;
  }
  return { ...box, ...models, labels, settings, start, turn, audit };
}
