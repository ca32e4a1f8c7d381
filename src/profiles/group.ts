import type { Plugin, Settings } from "../plugin/index.ts";

/** The plugins of one area, in order. */
export type Group = (settings: Settings) => Plugin[];
