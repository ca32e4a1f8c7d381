import type { Group } from "../group.ts";

export const extensionsGroup: Group = () => [];
