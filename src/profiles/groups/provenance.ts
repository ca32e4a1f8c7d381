import type { Group } from "../group.ts";

export const provenanceGroup: Group = () => [];
