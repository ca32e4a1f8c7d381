import { freshness } from "../../plugins/freshness/index.ts";
import { labels } from "../../plugins/labels/index.ts";
import type { Group } from "../group.ts";

export const provenanceGroup: Group = () => [labels(), freshness()];
