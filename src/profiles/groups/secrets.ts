import type { Group } from "../group.ts";

export const secretsGroup: Group = () => [];
