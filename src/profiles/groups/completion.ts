import type { Group } from "../group.ts";

export const completionGroup: Group = () => [];
