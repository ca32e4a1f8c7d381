import type { Command } from "commander";
import { restoreCommand } from "../restore.ts";

export default function (command: Command): void {
  restoreCommand(command, "redo").description("bring back the file changes last undone");
}
