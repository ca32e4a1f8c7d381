import type { Item, Route } from "../../src/core/index.ts";
import { emptyLane } from "../../src/core/lane.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { codecFor, Renderer } from "../../src/wire/index.ts";

export const APIS = ["chat", "responses", "messages", "gemini", "converse"] as const;
export const TOOLS = [{ name: "read", description: "Reads.", parameters: { type: "object", properties: {} } }];
export const IMAGE = { blob: "b", size: 3, sha256: "x", mediaType: "image/png" };

export const routeFor = (api: string, more: Partial<Route> = {}): Route => ({
  provider: "custom",
  model: "m",
  api,
  baseUrl: "http://127.0.0.1:1/v1",
  contextWindow: 128_000,
  quirks: {},
  ...more,
});

export const renderer = () => new Renderer({ primitives, readBlob: async () => Buffer.from("PNG") });

export function laneWith(route: Route, context: Item[], tools = TOOLS) {
  const setup: any = { seq: 1, kind: "setup", body: { sections: [{ name: "a", text: "Be brief." }], tools } };
  return { ...emptyLane("main"), route, setup, context };
}

export async function bodyOf(route: Route, context: Item[], options = {}) {
  const { body } = await renderer().render(laneWith(route, context), options);
  return JSON.parse(Buffer.concat(body).toString());
}

export async function decode(api: string, frames: (string | Uint8Array)[]): Promise<any> {
  const decoder = (await codecFor(api)).decoder();
  for (const frame of frames) decoder.push(Buffer.from(frame));
  return decoder.end();
}

export const user = (text: string, seq = 2): Item => ({ type: "user", seq, text });
export const reply = (route: Route, parts: any[], seq = 3): Item => ({ type: "reply", seq, parts, route, setup: 1 });
export const result = (call: string, text = "ok"): Item => ({ type: "result", seq: 9, call, status: "ok", text });
