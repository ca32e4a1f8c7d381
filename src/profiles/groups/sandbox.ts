import type { Group } from "../group.ts";

export const sandboxGroup: Group = () => [];
