// One turn that uses a terminal, a language server and fetch, for each interface to drive.
import { SERVER, serve } from "../reach/support.ts";
import { call, scratch } from "../support/index.ts";

export async function reaching() {
  const site = await serve((_, response) => response.end("a page"));
  const toy = { command: [process.execPath, "server.cjs"], languages: { ".toy": "toy" } };
  const config = JSON.stringify({ privateHosts: [site.host], languageServers: { toy } });
  const box = scratch({ "server.cjs": SERVER, "a.toy": "BAD", "~/.config/sworn/config.jsonc": config });
  const script = [
    call("terminal", { command: "echo got $((6 * 7)); sleep 600", until: "got 42", timeout: 60 }),
    call("lsp", { action: "diagnostics", path: "a.toy" }),
    call("fetch", { url: site.url }),
    ({ results }: any) => `Seen: ${results.map((text: string) => /got 42|error: bad|a page/.exec(text)).join(", ")}.`,
  ];
  return { box, script, answer: "Seen: got 42, error: bad, a page." };
}
