import { appendHead, witnessUrls } from "../../plugin/heads.ts";
import { messageOf, type Plugin } from "../../plugin/index.ts";
import { notaryOf } from "../../plugin/notary.ts";
import type { Background } from "./background.ts";

/** Logs the session's head when a turn ends and when the session closes, and has witnesses cosign the log. */
export const witness = (): Plugin => ({
  name: "witness",
  needs: ["signer"],
  setup(host) {
    let unlogged = false;
    let logged = 0;
    let background: Promise<Background> | undefined;

    function logHead(): void {
      const { id, head } = host.session();
      unlogged = false;
      if (!head || head.size === logged) return;
      appendHead(host.paths, id, head.root);
      logged = head.size;
      const urls = witnessUrls({ witnesses: host.settings.witnesses, notary: notaryOf(host) });
      if (!urls.length) return;
      background ??= import("./background.ts").then((module) => module.inBackground(host, urls));
      background.then(({ ask }) => ask()).catch(() => {}); // closing reports it
    }

    return {
      listeners: [
        (update) => {
          if (update.type !== "event") return;
          unlogged = true;
          if (update.event.kind === "end") logHead();
        },
      ],
      // Not the close hook, because other plugins record in theirs.
      async close() {
        try {
          if (unlogged) logHead();
          await (await background)?.finish();
        } catch (error) {
          host.session().notice(`The session is saved, but its head could not be logged: ${messageOf(error)}`);
        }
      },
    };
  },
});
