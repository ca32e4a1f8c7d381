import type { Group } from "../group.ts";

export const contextGroup: Group = () => [];
