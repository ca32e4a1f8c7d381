import type { Group } from "../group.ts";

export const reachGroup: Group = () => [];
