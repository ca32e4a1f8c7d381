import type { Json, Reply } from "../../core/events.ts";
import type { Codec } from "../codec.ts";
import { Assembly, type CallPart, eventDecoder, type TextPart } from "../decode.ts";
import { asCount, asText, type Fields, json, objectsIn } from "../json.ts";

// Wider than OpenAI's own types, since compatible servers add to them and leave things out.
interface Counts {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  cached_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  completion_tokens_details?: { reasoning_tokens?: number };
  cost?: number;
  is_byok?: boolean;
}

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: Json };
  extra_content?: Json;
}

type Piece = Fields & { tool_calls?: CallDelta[] };

interface Chunk {
  choices?: { delta?: Piece; message?: Piece; finish_reason?: string; usage?: Counts; error?: Json }[];
  usage?: Counts;
  x_groq?: { usage?: Counts };
}

const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"];
const STOPS = new Map<string, Reply["stop"]>([
  ["length", "length"],
  ["model_length", "length"],
  ["max_tokens", "length"],
  ["content_filter", "refused"],
  ["sensitive", "refused"],
]);
const BROKEN = ["error", "network_error", "insufficient_system_resource", "abort"];

function count(reply: Assembly, usage: Counts): void {
  const details = usage.prompt_tokens_details;
  const prompt = asCount(usage.prompt_tokens);
  const cacheRead = asCount(details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens);
  const cacheWrite = asCount(details?.cache_write_tokens);
  // Some servers leave reasoning out of the completion's count, but never out of the total.
  const output = Math.max(asCount(usage.completion_tokens), asCount(usage.total_tokens) - prompt);
  // With the user's own key behind a gateway, `cost` is only the gateway's fee.
  const cost = typeof usage.cost === "number" && !usage.is_byok ? usage.cost : 0;
  const billed = cost > 0 && cost < 1e6 ? String(BigInt(Math.round(cost * 1e12))) : undefined;
  reply.count({ input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite }, billed);
}

/** Joins the pieces of a gateway's reasoning block, which share its type and index. */
function addDetail(details: Fields[], piece: Fields): void {
  const last = details.at(-1);
  if (!last || last.type !== piece.type || last.index !== piece.index || piece.data || last.signature) {
    details.push(piece);
    return;
  }
  for (const [key, value] of Object.entries(piece)) {
    last[key] = key === "text" || key === "summary" ? asText(last[key]) + asText(value) : value || (last[key] ?? value);
  }
}

export const decoder: Codec["decoder"] = (onDelta) => {
  const reply = new Assembly(onDelta);
  const reasoning = reply.add<TextPart>({ type: "reasoning", text: "" });
  const text = reply.add<TextPart>({ type: "text", text: "" });
  const details: Fields[] = [];
  const byIndex = new Map<number | undefined, CallPart>();
  const byId = new Map<string, CallPart>();
  let usage: Counts | undefined;
  let refused = false;

  function addCall({ index, id, function: piece, extra_content }: CallDelta): void {
    const name = asText(piece?.name);
    const args = typeof piece?.arguments === "object" && piece.arguments ? json(piece.arguments) : piece?.arguments;
    let call: CallPart | undefined = (typeof index !== "number" && id ? byId.get(id) : undefined) ?? byIndex.get(index);
    // Some servers number every call 0, or none. Only a name beside a new id, or beside fresh arguments, starts another.
    const restarts = id ? call?.id && id !== call.id : typeof index !== "number" && asText(args).startsWith("{");
    if (!call || (name && call.name && restarts)) {
      if (!name && !id && !args) return;
      call = { type: "call", name: "", args: "" };
      reply.add(call);
    }
    byIndex.set(index, call);
    call.name ||= name;
    if (asText(id)) call.id ??= id;
    if (call.id) byId.set(call.id, call);
    if (extra_content) call.opaque = extra_content;
    reply.extend(call, args);
  }

  function addPiece(piece: Piece): void {
    const field = REASONING_FIELDS.find((name) => asText(piece[name]));
    if (field) {
      reasoning.opaque ??= { field };
      reply.extend(reasoning, piece[field]);
    }
    for (const detail of objectsIn(piece.reasoning_details)) addDetail(details, detail);
    if (details.length) reasoning.opaque = { details };
    reply.extend(text, piece.content);
    // Mistral's reasoning models send a list of parts.
    for (const part of objectsIn(piece.content)) {
      reply.extend(text, part.text);
      for (const thought of objectsIn(part.thinking)) reply.extend(reasoning, thought.text);
    }
    refused ||= Boolean(piece.refusal);
    reply.extend(text, piece.refusal);
    for (const call of piece.tool_calls ?? []) addCall(call);
  }

  function read(chunk: Chunk): void {
    const choice = chunk.choices?.[0];
    const finish = choice?.finish_reason;
    addPiece(choice?.delta ?? choice?.message ?? {});
    if (choice?.error || BROKEN.includes(finish ?? "")) {
      reply.refuse(choice?.error ?? { message: `The reply ended with "${finish}". ${text.text.slice(-200)}` });
    } else if (finish && (reply.stop ?? "end") === "end")
      reply.stop = refused ? "refused" : (STOPS.get(finish) ?? "end");
    usage = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage ?? usage;
    if (usage && (reply.stop || finish)) count(reply, usage);
  }

  return eventDecoder(reply, read, () => {
    // Some servers give no finish reason. That leaves a call in doubt only if its arguments are cut, and then they fail.
    if (!reply.parts.some((part) => part.type === "call" && !part.args)) reply.stop ??= "end";
    if (usage) count(reply, usage);
  });
};
