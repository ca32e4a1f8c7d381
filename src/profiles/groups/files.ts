import { files } from "../../plugins/files/index.ts";
import { search } from "../../plugins/search/index.ts";
import type { Group } from "../group.ts";

export const filesGroup: Group = () => [files(), search()];
