import { dirname, join, resolve } from "node:path";
import { type Files, notLoaded, ownFiles, projectFolders, readText, unlabelled } from "../../plugin/documents.ts";
import { pathsNamedIn } from "../../plugin/flows.ts";
import type { Call, Item, Lane, Plugin } from "../../plugin/index.ts";

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const DEFAULT_BYTES = 64 * 1024;
const MAX_FILE = 16 * 2 ** 20;
const MAX_NAMED = 16;

export const instructions = (): Plugin => ({
  name: "instructions",
  needs: ["workspace"],
  setup(host) {
    const said = new Set<string>();
    const tell = (text: string) => {
      if (!said.has(text)) host.session().notice(text);
      said.add(text);
    };

    /** The first of the usual names that loads and is not empty, in any letter case. */
    async function inFolder(files: Files, folder: string): Promise<{ path: string; text: string } | undefined> {
      const listed = await files.list(folder).catch(() => []);
      const present = listed.map(({ name }) => name).filter((name) => /\.md$/i.test(name));
      const like = (usual: string) => present.filter((name) => name.toLowerCase() === usual.toLowerCase()).sort();
      for (const path of NAMES.flatMap(like).map((name) => join(folder, name))) {
        const text = await readText(files, path, MAX_FILE).catch((error) => tell(notLoaded(path, error)));
        if (text?.trim()) return { path, text: text.trim() };
      }
    }

    async function text({ workspace, state }: Lane): Promise<string | undefined> {
      const nearestFirst = await Promise.all([
        ...(await projectFolders(workspace)).map((folder) => inFolder(unlabelled(host, workspace), folder)),
        inFolder(ownFiles, host.paths.config),
      ]);
      // By default at most a quarter of the window, at four bytes a token.
      let room = host.settings.instructionBytes ?? Math.min(DEFAULT_BYTES, state.route?.contextWindow ?? DEFAULT_BYTES);
      const blocks: string[] = [];
      for (const file of nearestFirst) {
        if (!file) continue;
        const bytes = Buffer.from(await host.session().mask(file.text));
        const kept = bytes.length <= room ? bytes.length : bytes.subarray(0, room).lastIndexOf("\n") + 1;
        let shown = bytes.toString("utf8", 0, kept);
        room -= kept;
        if (kept < bytes.length) {
          const cut = `${file.path} is cut after ${kept} of its ${bytes.length} bytes`;
          tell(`${cut}. Shorten it, or raise the setting instructionBytes.`);
          shown += `[${cut}. Read the file for the rest.]`;
        }
        blocks.unshift(`<instructions path=${JSON.stringify(file.path)}>\n${shown}\n</instructions>`);
      }
      if (blocks.length) return `Follow these instructions. Where they differ, the later wins.\n${blocks.join("\n")}`;
    }

    /** The folders that have been looked in. A mask or a branch makes a new context, which has to be told again. */
    const looked = new WeakMap<Item[], Set<string>>();

    /** Names the instructions of the folders below the working one, as the model comes to them. */
    async function pointOut({ id, access }: Call, lane: Lane): Promise<void> {
      const { context, calls } = lane.state;
      const paths = [access.read ?? [], access.write ?? [], pathsNamedIn(access.command).slice(0, MAX_NAMED)].flat();
      if (!paths.length || !calls.some((call) => call.id === id)) return;
      const { workspace } = lane;
      const seen = looked.get(context) ?? new Set();
      looked.set(context, seen);
      for (const path of paths) {
        const named = resolve(workspace.root, path);
        let folder = access.command ? named : dirname(named);
        for (; folder.startsWith(`${workspace.root}/`) && !seen.has(folder); folder = dirname(folder)) {
          seen.add(folder);
          const file = !folder.includes("/node_modules/") && (await inFolder(unlabelled(host, workspace), folder));
          if (!file || file.path === named) continue;
          const text = `${JSON.stringify(file.path)} has instructions for its folder. Read it before you work there.`;
          if (!context.some((item) => item.type === "note" && item.text === text))
            lane.append({ kind: "note", body: { from: "instructions", text } });
        }
      }
    }

    return { prompt: [{ name: "instructions", text }], hooks: { afterTool: (_, call, lane) => pointOut(call, lane) } };
  },
});
