import { mapStrings } from "../../core/arguments.ts";
import { credentialsFrom } from "../../plugin/credentials.ts";
import type { Plugin } from "../../plugin/index.ts";
import { secretMasker } from "../../plugin/secrets.ts";
import { placeholdersIn } from "../../rules/edit.ts";

export const secrets = (): Plugin => ({
  name: "secrets",
  setup(host) {
    const credentials = credentialsFrom(host.env, host.paths);
    const mask = secretMasker(credentials.secrets);

    return {
      provides: { credentials, masker: { mask } },
      hooks: {
        async input(message, lane) {
          const text = await mask(message.text);
          if (text === message.text) return;
          lane.session.notice("A secret in the message was masked. Neither the model nor the record will have it.");
          return { ...message, text };
        },
        // The file tools judge placeholders themselves, against the file.
        beforeTool({ tool, args, access }) {
          if (tool.name === "edit" || tool.name === "write" || !(access.command || access.write)) return;
          const [found] = placeholdersIn(JSON.stringify(args));
          if (!found) return;
          return { block: `${found} only stands for a secret. Use edit, which keeps the real value in place.` };
        },
        afterTool: async (output) => ({
          ...output,
          text: await mask(output.text),
          details: output.details && (await mapStrings(JSON.parse(JSON.stringify(output.details)), mask)),
        }),
      },
    };
  },
});
