import type { Group } from "../group.ts";

export const notaryGroup: Group = () => [];
