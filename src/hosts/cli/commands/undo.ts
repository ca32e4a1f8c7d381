import type { Command } from "commander";
import { restoreCommand } from "../restore.ts";

export default function (command: Command): void {
  restoreCommand(command, "undo").description("take back the file changes of the last turn");
}
