import type { Group } from "../group.ts";

export const modelsGroup: Group = () => [];
