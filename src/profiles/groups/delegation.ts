import type { Group } from "../group.ts";

export const delegationGroup: Group = () => [];
