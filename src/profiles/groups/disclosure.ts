import type { Group } from "../group.ts";

export const disclosureGroup: Group = () => [];
