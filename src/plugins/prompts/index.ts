import { findDocuments, readDocument } from "../../plugin/documents.ts";
import type { Command, Plugin } from "../../plugin/index.ts";
import { documentCommands, fillTemplate } from "../../plugin/templates.ts";

export const prompts = (): Plugin => ({
  name: "prompts",
  needs: ["workspace"],
  setup(host) {
    const commands: Command[] = [];
    return {
      commands,
      hooks: {
        async open(session) {
          const found = documentCommands(await findDocuments(host, "prompts"), session, async (template, args) =>
            fillTemplate((await readDocument(template, template.name)).body, args, true),
          );
          commands.push(...found);
        },
      },
    };
  },
});
