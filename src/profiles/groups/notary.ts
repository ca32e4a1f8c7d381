import { models } from "../../plugins/models/index.ts";
import { notary } from "../../plugins/notary/index.ts";
import { witness } from "../../plugins/witness/index.ts";
import type { Group } from "../group.ts";

export const notaryGroup: Group = () => [notary(models()), witness()];
