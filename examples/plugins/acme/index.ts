// A plugin that is a folder: a model protocol, and a prompt template. Use the protocol with these settings:
//   "providers": { "acme": { "baseUrl": "https://llm.acme.example", "api": "acme" } }, "model": "acme/small"
import type { Codec, Parts } from "sworn-harness/plugin";

/** Posts `{ model, system, turns }` to /talk, which answers in plain text. It has no tool calls. */
const acme: Codec = {
  path: () => "/talk",
  open: ({ route, system }) => `{"model":${JSON.stringify(route.model)},"system":${JSON.stringify(system)},"turns":[`,
  message: (message, previous) => `${previous ? "," : ""}${JSON.stringify(message)}`,
  close: () => "]}",
  decoder(onDelta) {
    const decoder = new TextDecoder();
    let text = "";
    return {
      push(chunk) {
        const more = decoder.decode(chunk, { stream: true });
        text += more;
        onDelta?.({ part: "text", text: more });
        return false;
      },
      end: () => ({ kind: "reply", body: { parts: [{ type: "text", text }], stop: "end" } }),
    };
  },
  inspect: () => ({ images: 0, imageBytes: 0, unbounded: "this protocol has no output cap" }),
};

export default { codecs: { acme }, resources: { prompts: [`${import.meta.dirname}/prompts`] } } satisfies Parts;
