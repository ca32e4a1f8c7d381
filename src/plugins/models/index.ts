import type { Lane, Plugin } from "../../plugin/index.ts";
import type { ModelDirectory } from "../../plugin/models.ts";

/** Twice what any tokenizer gives for code or prose. */
const SUSPECT_BYTES_PER_TOKEN = 8;
/** No server's window is smaller, so a lower count is a placeholder. */
const SMALLEST_WINDOW = 500;

/** Some servers cut a prompt to their own window without a word. Only their count of tokens gives it away. */
function cutPrompt({ state: { meter } }: Lane): string | undefined {
  if (!meter || meter.tokens < SMALLEST_WINDOW || meter.textBytes < meter.tokens * SUSPECT_BYTES_PER_TOKEN) return;
  return (
    `The server counted ${meter.tokens} tokens in a prompt of ${Math.round(meter.textBytes / 1000)} KB, so it has ` +
    "probably cut the prompt. Raise its context length (OLLAMA_CONTEXT_LENGTH for Ollama), or give it with --context-window."
  );
}

export const models = (): Plugin => ({
  name: "models",
  needs: ["credentials"],
  setup(host) {
    let loaded: Promise<ReturnType<typeof import("./service.ts").service>> | undefined;
    const load = () => (loaded ??= import("./service.ts").then(({ service }) => service(host)));
    const directory = async (): Promise<ModelDirectory> =>
      (await import("./directory.ts")).directory(host, (await load()).providers);
    let warned = false;
    async function warnIfCut(lane: Lane): Promise<void> {
      const warning = warned ? undefined : cutPrompt(lane);
      // A vendor refuses what does not fit, and signatures make its requests larger than their tokens.
      if (!warning || (await load()).providers.get(lane.state.route?.provider ?? "")?.catalogue) return;
      warned = true;
      lane.session.notice(warning);
    }
    return {
      provides: {
        model: {
          route: async (choice, recorded) => (await load()).model.route(choice, recorded),
          send: async (call) => (await load()).model.send(call),
        },
        models: {
          providers: async () => (await directory()).providers(),
          servedAt: async (baseUrl) => (await directory()).servedAt(baseUrl),
          list: async (options) => (await directory()).list(options),
        },
      },
      hooks: { beforeStep: warnIfCut, end: (_, lane) => warnIfCut(lane) },
    };
  },
});

/** Apart from `models`, so that they stay when another plugin provides the model. */
export const modelCommands = (): Plugin => ({
  name: "model-commands",
  setup: (host) => ({
    commands: [
      {
        name: "model",
        usage: "[provider/id:effort]",
        description: "Show or change the model",
        run: async (args, session) => (await import("./commands.ts")).model(args, session, host),
      },
      {
        name: "effort",
        aliases: ["thinking"],
        usage: "[level]",
        description: "Show or change the reasoning effort",
        run: async (args, session) => (await import("./commands.ts")).effort(args, session),
      },
    ],
  }),
});
