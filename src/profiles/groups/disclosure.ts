import { ask } from "../../plugins/ask/index.ts";
import { instructions } from "../../plugins/instructions/index.ts";
import { memory } from "../../plugins/memory/index.ts";
import { prompts } from "../../plugins/prompts/index.ts";
import { skills } from "../../plugins/skills/index.ts";
import { todo } from "../../plugins/todo/index.ts";
import { versions } from "../../plugins/versions/index.ts";
import type { Group } from "../group.ts";

export const disclosureGroup: Group = () => [instructions(), prompts(), skills(), memory(), todo(), ask(), versions()];
