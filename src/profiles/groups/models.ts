import { models } from "../../plugins/models/index.ts";
import type { Group } from "../group.ts";

export const modelsGroup: Group = () => [models()];
