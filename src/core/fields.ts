import type { Json } from "./events.ts";

export type Fields = { [key: string]: Json | undefined };

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
