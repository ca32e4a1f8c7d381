// How an endpoint departs from its protocol. A flag is recorded with the route, so its meaning never changes.
import type { Json } from "../core/events.ts";
import type { Route } from "../core/route.ts";
import { type Fields, merge } from "./json.ts";

export const EFFORTS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** Fields for the body. In `on`, "$effort" stands for the effort's word and "$budget" for its tokens. */
export type Thinking = { on?: Fields; off?: Fields };

export type Quirks = {
  /** More fields for every request. `null` removes one. */
  body?: Fields;
  thinking?: Thinking;
  /** The endpoint's own word for an effort. */
  efforts?: Record<string, string>;
  /** False if the model reads no images. */
  images?: boolean;
  /** Whether the endpoint takes an output schema beside tools. */
  nativeSchema?: boolean;
  /** How long cache markers last. False sends none. */
  cache?: boolean | "hour";
  /** Stands in for the signature of a call that another model made. */
  placeholderSignature?: string;
  /** Replaces the protocol's path. "{model}" stands for the model's id. */
  path?: string;
  outputLimitField?: string;
  systemRole?: string;
  /** Where reasoning goes back, if not in the field that it came in. False sends none back. */
  reasoningField?: string | false;
  /** Every reply must carry the reasoning field, even if it is empty. */
  reasoningRequired?: boolean;
  /** False if a user message may not follow a tool's result. */
  userAfterResult?: boolean;
  /** A result must repeat its tool's name. */
  resultName?: boolean;
  /** False if calls and results may carry no id. */
  callIds?: boolean;
  /** Reasoning goes back although it has no signature. */
  unsignedReasoning?: boolean;
};

export const quirksOf = (route: Route): Quirks => route.quirks as Quirks;

const BUDGETS: Record<string, number> = { minimal: 1024, low: 2048, medium: 8192, high: 16_384 };
const LARGEST_BUDGET = 24_576;
/** The smallest budget that every provider takes, and the room that is kept for the answer. */
const LEAST_BUDGET = 1024;

/** `fields`, then those for the route's effort, then the endpoint's own. */
export function withQuirks(route: Route, fields: Fields, usual: Thinking, maxOutput = Infinity): Fields {
  const { thinking = usual, efforts, body } = quirksOf(route);
  const { effort } = route;
  if (!effort || effort === "off") return merge(merge(fields, effort ? thinking.off : {}), body);
  const budget = Math.min(BUDGETS[effort] ?? LARGEST_BUDGET, maxOutput - LEAST_BUDGET);
  const template = JSON.stringify(thinking.on ?? {});
  if (budget < LEAST_BUDGET && template.includes('"$budget"')) return merge(fields, body);
  const values: Record<string, Json> = { $effort: efforts?.[effort] ?? effort, $budget: budget };
  const on = JSON.parse(template, (_, value) => (value === "$effort" || value === "$budget" ? values[value] : value));
  return merge(merge(fields, on), body);
}

/** The schema that the provider itself is to enforce. */
export const nativeSchema = (route: Route): Json | undefined =>
  quirksOf(route).nativeSchema ? route.outputSchema : undefined;

export const pathOf = (route: Route, usual: string): string =>
  (quirksOf(route).path ?? usual).replace("{model}", () => encodeURIComponent(route.model).replaceAll("%40", "@"));
