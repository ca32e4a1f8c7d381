import type { LaneState } from "../core/lane.ts";
import type { Rendered, RenderServices, RequestOptions } from "./codec.ts";

/** Builds one lane's requests. Each message is serialised and hashed once between rewrites. */
export declare class Renderer {
  constructor(services: RenderServices);
  render(lane: LaneState, options?: RequestOptions): Promise<Rendered>;
}
