import type { Group } from "../group.ts";

export const protocolsGroup: Group = () => [];
