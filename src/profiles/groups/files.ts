import type { Group } from "../group.ts";

export const filesGroup: Group = () => [];
