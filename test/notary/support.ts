import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { storedEvidence } from "../../src/hosts/audit/stored.ts";
import { startNotary } from "../../src/hosts/notary/server.ts";
import { createAgent } from "../../src/index.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { type Report, verify } from "../../src/verify/index.ts";
import { scratch } from "../support/index.ts";
import { steadyPort } from "../support/port.ts";

export const PROVIDER_KEY = "provider-key-0123456789";
export const PROVEN = { integrity: "verified", exchanges: "verified", complete: "verified", budget: "verified" };

export const statuses = ({ claims }: Report) =>
  Object.fromEntries(Object.entries(claims).map(([name, { status }]) => [name, status]));

/** A project, a scripted model, and a notary in this process that holds the model's key. */
export async function notarised(script: any, settings: any = {}, files: Record<string, string> = {}) {
  const box = scratch(files);
  const model = await box.model(script);
  const dir = join(box.root, "notary");
  const { route, variables, ...rest } = settings;
  const options = { port: await steadyPort(), routes: [{ upstream: model.url, price: "3,15", ...route }], ...rest };
  const problems: string[] = [];
  const env = { HOME: box.root, SWORN_API_KEY: PROVIDER_KEY, ...variables };
  const launch = (more = {}) => startNotary(dir, { ...options, ...more }, env, (problem) => problems.push(problem));
  let notary: Awaited<ReturnType<typeof launch>> | undefined = await launch();
  const { url } = notary;
  async function stop() {
    await notary?.close();
    notary = undefined;
  }
  onTestFinished(async () => {
    await stop();
    expect(problems).toEqual([]);
  });
  box.env.SWORN_NOTARY_TOKEN = readFileSync(join(dir, "token"), "utf8").trim();
  const client = clientOf(box, dir, url);
  return {
    ...client,
    box,
    model,
    dir,
    url,
    stop,
    async restart(more = {}) {
      await stop();
      notary = await launch(more);
    },
  };
}

export function clientOf(box: ReturnType<typeof scratch>, dir: string, url: string) {
  const agent = (options: any = {}) => createAgent({ cwd: box.cwd, env: box.env, notary: url, ...options });
  const closing = (session: any) => {
    onTestFinished(() => session.close());
    return session;
  };
  const trust = () => JSON.parse(readFileSync(join(dir, "trust"), "utf8"));
  const evidence = (id?: string) => evidenceOf(box, id);
  return {
    agent,
    trust,
    evidence,
    start: async (options?: any) => closing(await agent(options).start()),
    open: async (options?: any, id?: string) => closing(await agent(options).open(id)),
    /** As an auditor who trusts the notary, and not this machine. */
    audit: async (id?: string) => verify(await evidence(id), trust(), primitives),
  };
}

export async function evidenceOf(box: ReturnType<typeof scratch>, id?: string) {
  const agent = createAgent({ cwd: box.cwd, env: box.env });
  const found = (await agent.read(id)).id;
  return agent.withSeams((seams) => storedEvidence({ store: seams.use("store"), paths: agent.paths }, found));
}

/** The fields of a grant, receipt or statement. */
export const fieldsOf = ({ note }: { note: string }) => JSON.parse(note.split("\n")[1]);
