// A provider of its own for each session, so that a program's global one is left as it is.
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import { type Host, messageOf, type Parts, type Settings, SwornError, VERSION } from "../../plugin/index.ts";
import { Outbox } from "./outbox.ts";
import { Spans } from "./spans.ts";

/** The longest that a silent collector can hold up a session's close. */
const EXPORT_MS = 2000;
const LONGEST_VALUE = 65_536;

function headersOf(host: Host, keys: Record<string, string> = {}): Record<string, string> {
  const entries = Object.entries(keys).map(([header, variable]) => {
    const value = host.use("credentials").get(variable);
    if (value === undefined)
      throw new SwornError("settings", `The telemetry header ${header} needs ${variable}. Set it.`);
    return [header, value];
  });
  return Object.fromEntries(entries);
}

export function exportSpans(host: Host, settings: NonNullable<Settings["telemetry"]>): Parts {
  const url = new URL(settings.endpoint);
  url.pathname = url.pathname.replace(/(\/v1\/traces)?\/*$/, "/v1/traces");
  let warned = false;
  const warn = (error: unknown) => {
    if (!warned) host.session().notice(`Some spans did not reach ${url.origin}: ${messageOf(error) || "no answer"}`);
    warned = true;
  };
  const otlp = new OTLPTraceExporter({
    url: url.href,
    headers: headersOf(host, settings.headerKeys),
    timeoutMillis: EXPORT_MS,
  });
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": settings.service ?? "sworn", "service.version": VERSION }),
    spanLimits: { attributeValueLengthLimit: LONGEST_VALUE },
    spanProcessors: [new Outbox(otlp, warn)],
  });
  const spans = new Spans(provider.getTracer("sworn", VERSION), host, settings.content === true);
  // Whether content may go takes a wait, and updates must keep their order.
  let queue = Promise.resolve();
  return {
    policy: { endpoint: url.origin, content: settings.content === true },
    listeners: [
      (update) => {
        if (update.type !== "event" && update.type !== "started") return;
        const now = Date.now();
        queue = queue.then(() => spans.see(update, now)).catch(warn);
      },
    ],
    // Not in the close hook, which comes before the last commit and the ends of subagents in the background.
    close: () => queue.then(() => provider.shutdown()).catch(warn),
  };
}
