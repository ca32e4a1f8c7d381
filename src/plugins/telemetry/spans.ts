// Turns, requests and calls as spans, named as OpenTelemetry's conventions for generative AI name them.
import { type Attributes, context, type Span, SpanKind, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api";
import { mapStrings } from "../../core/arguments.ts";
import {
  callId,
  type Entry,
  type Event,
  type Host,
  inputTokens,
  isKind,
  type Json,
  joinLabels,
  MAIN,
  type Part,
  type Route,
  type Update,
  VERSION,
} from "../../plugin/index.ts";

/** Where the conventions have another name than ours. */
const PROVIDERS: Record<string, string> = {
  azure: "azure.ai.openai",
  bedrock: "aws.bedrock",
  google: "gcp.gemini",
  mistral: "mistral_ai",
  vertex: "gcp.vertex_ai",
  "vertex-anthropic": "gcp.vertex_ai",
  xai: "x_ai",
};
const FINISH = { end: "stop", length: "length", refused: "content_filter" };

const modelOf = (route: Route | undefined): Attributes =>
  route
    ? { "gen_ai.provider.name": PROVIDERS[route.provider] ?? route.provider, "gen_ai.request.model": route.model }
    : {};

const partOf = (part: Part, id: string): Json =>
  part.type === "call"
    ? { type: "tool_call", id, name: part.name, arguments: part.args }
    : { type: part.type, content: part.text };

/** An error is only ever a code, since its words may quote content. */
function finish(span: Span | undefined, time: number, error?: string): void {
  if (error) span?.setAttribute("error.type", error).setStatus({ code: SpanStatusCode.ERROR });
  span?.end(new Date(time));
}

interface LaneSpans {
  parent?: Span;
  route?: Route;
  turn?: Span;
  request?: Span;
  /** The messages of the open turn. */
  messages: Entry[];
  calls: Map<string, { span: Span; began: number; args: Json }>;
}

export class Spans {
  private readonly lanes = new Map<string, LaneSpans>();
  /** A program's own span, if it starts the session inside one. */
  private readonly outer = context.active();

  constructor(
    private readonly tracer: Tracer,
    private readonly host: Host,
    private readonly content: boolean,
  ) {}

  async see(update: Update, now: number): Promise<void> {
    if (update.type === "started") {
      const lane = this.lane(update.lane);
      lane.calls.set(update.call, {
        span: this.startCall(lane, update.call, update.tool, now),
        began: now,
        args: update.args,
      });
    } else if (update.type === "event" && update.event.body !== undefined)
      await this.event(update.event, this.lane(update.event.lane));
  }

  private async event(event: Event, lane: LaneSpans): Promise<void> {
    switch (event.kind) {
      case "branch": {
        const from = event.body.from && this.lane(event.body.from.lane);
        if (from) lane.parent = from.calls.get(event.body.from?.call ?? "")?.span ?? from.turn;
        return;
      }
      case "route":
        lane.route = event.body;
        return;
      case "admit":
        this.turnOf(event, lane);
        lane.messages.push(...event.body.messages.flatMap((seq) => this.host.session().state.events[seq] ?? []));
        return;
      case "request":
        return this.startRequest(event, lane);
      case "reply":
        return this.endRequest(event, lane);
      case "failure":
        return finish(lane.request, event.time, event.body.code);
      case "result":
      case "subresult":
        return this.endCall(event, lane);
      case "end":
        return this.endTurn(event, lane);
    }
  }

  private lane(name: string): LaneSpans {
    const lane: LaneSpans = this.lanes.get(name) ?? { messages: [], calls: new Map() };
    lane.route ??= this.host.session().state.lanes.get(name)?.route;
    this.lanes.set(name, lane);
    return lane;
  }

  private start(
    operation: string,
    subject: string | undefined,
    parent: Span | undefined,
    time: number,
    attributes: Attributes,
    kind = SpanKind.INTERNAL,
  ): Span {
    const common = { "gen_ai.operation.name": operation, "gen_ai.conversation.id": this.host.session().id };
    return this.tracer.startSpan(
      subject ? `${operation} ${subject}` : operation,
      { kind, startTime: new Date(time), attributes: { ...common, ...attributes } },
      parent ? trace.setSpan(this.outer, parent) : this.outer,
    );
  }

  /** A turn that is taken up after a crash has no `admit`, so a request may open the span too. */
  private turnOf({ lane: name, time }: Entry, lane: LaneSpans): Span {
    const agent = name === MAIN ? "sworn" : "subagent";
    lane.turn ??= this.start("invoke_agent", agent, lane.parent, time, {
      "gen_ai.agent.name": agent,
      "gen_ai.agent.version": VERSION,
    });
    return lane.turn;
  }

  private async endTurn(event: Event<"end">, lane: LaneSpans): Promise<void> {
    const { turn } = lane;
    const { reason } = event.body;
    turn?.setAttributes({ ...modelOf(lane.route), "sworn.end.reason": reason, "sworn.event": event.seq });
    const messages = lane.messages.splice(0).filter((entry) => isKind(entry, "message"));
    await this.addContent(turn, [event, ...messages], () => ({
      "gen_ai.input.messages": messages.map(({ body }) => ({
        role: "user",
        parts: [{ type: "text", content: body.text }],
      })),
    }));
    finish(turn, event.time, reason === "done" || reason === "cancelled" ? undefined : reason);
    lane.turn = undefined;
  }

  private startRequest(event: Event<"request">, lane: LaneSpans): void {
    const { route } = lane;
    const server = route && URL.canParse(route.baseUrl) ? new URL(route.baseUrl) : undefined;
    const attributes = {
      ...modelOf(route),
      "gen_ai.request.max_tokens": event.body.maxOutput ?? route?.maxOutput,
      "gen_ai.request.stream": true,
      "gen_ai.output.type": route?.outputSchema ? "json" : undefined,
      "server.address": server?.hostname,
      "server.port": server && Number(server.port || (server.protocol === "http:" ? 80 : 443)),
      "sworn.event": event.seq,
    };
    const parent = event.body.aside === undefined ? this.turnOf(event, lane) : lane.turn;
    const operation = route?.api === "gemini" ? "generate_content" : "chat";
    lane.request = this.start(operation, route?.model, parent, event.time, attributes, SpanKind.CLIENT);
  }

  private async endRequest(event: Event<"reply">, { request }: LaneSpans): Promise<void> {
    const { parts, stop, usage } = event.body;
    const reason = stop === "end" && parts.some(({ type }) => type === "call") ? "tool_call" : FINISH[stop];
    const charge = this.host.session().state.charges.get(event.seq);
    request?.setAttributes({
      "gen_ai.response.finish_reasons": [reason],
      "gen_ai.usage.input_tokens": usage && inputTokens(usage),
      "gen_ai.usage.output_tokens": usage?.output,
      "gen_ai.usage.cache_read.input_tokens": usage?.cacheRead,
      "gen_ai.usage.cache_creation.input_tokens": (usage?.cacheWrite ?? 0) + (usage?.cacheWriteHour ?? 0) || undefined,
      "sworn.cost.usd": charge ? Number(charge) / 1e12 : undefined,
    });
    await this.addContent(request, [event], () => ({
      "gen_ai.output.messages": [
        {
          role: "assistant",
          parts: parts.map((part, at) => partOf(part, callId(event.seq, at))),
          finish_reason: reason,
        },
      ],
    }));
    finish(request, event.time);
  }

  /** A call that never started has no tool's name, since the model may have written anything there. */
  private startCall(lane: LaneSpans, call: string, tool: string | undefined, time: number): Span {
    const attributes = { "gen_ai.tool.name": tool, "gen_ai.tool.call.id": call, "gen_ai.tool.type": "function" };
    return this.start("execute_tool", tool, lane.turn, time, attributes);
  }

  private async endCall(event: Event<"result" | "subresult">, lane: LaneSpans): Promise<void> {
    const { call, status, text, ms } = event.body;
    const started = lane.calls.get(call);
    lane.calls.delete(call);
    const span = started?.span ?? this.startCall(lane, call, undefined, event.time);
    span.setAttribute("sworn.event", event.seq);
    await this.addContent(span, [event], () => ({
      "gen_ai.tool.call.arguments": started?.args,
      "gen_ai.tool.call.result": text,
    }));
    finish(span, started && ms !== undefined ? started.began + ms : event.time, status === "ok" ? undefined : status);
  }

  private async addContent(
    span: Span | undefined,
    sources: Entry[],
    values: () => Record<string, Json | undefined>,
  ): Promise<void> {
    if (!this.content || !span) return;
    const { lanes } = this.host.session().state;
    // Whatever the lane has seen may be in what it writes.
    const labels = joinLabels(
      [],
      sources.flatMap(({ labels, lane }) => [...labels, ...(lanes.get(lane)?.labels ?? [])]),
    );
    if ((await this.host.find("flows")?.barred(labels, "telemetry"))?.length) {
      span.setAttribute("sworn.content.withheld", true);
      return;
    }
    for (const [name, value] of Object.entries(values())) {
      if (value === undefined) continue;
      // Replies are recorded as they came, so they may hold a secret. Each string is masked before JSON escapes it.
      const masked = await mapStrings(value, this.host.session().mask);
      span.setAttribute(name, typeof masked === "string" ? masked : JSON.stringify(masked));
    }
  }
}
