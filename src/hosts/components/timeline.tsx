import { useContext, useMemo, useState } from "preact/hooks";
import { type Event, isKind, MAIN, type Json as Value } from "../../core/events.ts";
import { replay, type State } from "../../core/state.ts";
import { counted } from "../../core/text.ts";
import { concat } from "../../proof/primitives.ts";
import type { ReadBlob } from "../../rules/changes.ts";
import { portablePrimitives as primitives } from "../../verify/portable.ts";
import { Renderer } from "../../wire/render.ts";
import { formatCount, formatDuration } from "../view/format.ts";
import { Heading } from "./blocks.tsx";
import { Around, Button, download, Empty, Fold, Latest, Problem, Track, useAsync } from "./chrome.tsx";
import { Code, Json } from "./code.tsx";
import { type Span, spansOf } from "./spans.ts";

const ROWS_SHOWN = 100;
const TYPES = { input: "Input", model: "Model", tool: "Tools", wait: "Waiting for you" };

const duration = (ms: number) => (ms < 1000 ? `${Math.round(ms)}ms` : formatDuration(ms));

export function Timeline({ state }: { state: State }) {
  const spans = useMemo(() => spansOf(state.events), [state, state.events.length]);
  const [query, setQuery] = useState("");
  if (!spans.length) return <Empty title="Nothing has happened yet">Each request and call will be listed here.</Empty>;
  const wanted = query.trim().toLowerCase();
  const matches = ({ name, subject, args = "", first, last }: Span) =>
    [first.seq, last?.seq].includes(Number(wanted)) ||
    `${name} ${subject} ${JSON.stringify(args)}`.toLowerCase().includes(wanted);
  return (
    <>
      <Totals spans={spans} />
      <input
        type="search"
        class="field"
        aria-label="Filter the timeline"
        placeholder="Filter by words, tool or event number"
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <div class="timeline">
        <Latest items={wanted ? spans.filter(matches) : spans} size={ROWS_SHOWN}>
          {(span) => <Row key={span.first.seq} span={span} state={state} />}
        </Latest>
      </div>
    </>
  );
}

function Totals({ spans }: { spans: Span[] }) {
  const totals = Object.entries(TYPES).map(([type, label]) => {
    const own = spans.filter((span) => span.type === type);
    return { type, label, count: own.length, ms: own.reduce((sum, { start, end }) => sum + end - start, 0) };
  });
  return (
    <dl class="figures">
      {totals.map(({ type, label, count, ms }) => (
        <div key={type} class={`of-${type}`}>
          <dt>
            <i class="swatch" /> {label}
          </dt>
          <dd>
            {type === "input" ? counted(count, "message") : duration(ms)}
            {type !== "input" && <small>{counted(count, type === "wait" ? "question" : "call")}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Row({ span, state }: { span: Span; state: State }) {
  const { type, name, subject, first, last, start, end, turn, failed, args } = span;
  const whole = turn.end - turn.start || 1;
  const summary = (
    <>
      <span class="seq">{first.seq}</span>
      <Heading name={first.lane === MAIN ? name : `${first.lane}: ${name}`} subject={subject} />
      <Track from={(start - turn.start) / whole} size={(end - start) / whole} />
      <span class="figure">{last ? duration(end - start) : type === "input" ? "" : "open"}</span>
    </>
  );
  return (
    <Fold class={`span of-${type} ${failed ? "failed" : ""}`} summary={summary}>
      {args !== undefined && <Payload title="Arguments" value={args} />}
      {isKind(first, "request") && (
        <Fold summary={<b>The exact request</b>}>
          <ExactRequest state={state} request={first} />
        </Fold>
      )}
      {[...new Set([first, last ?? first])].map(({ seq, kind, time, labels, body }) => (
        <Payload
          key={seq}
          title={[`Event ${seq}`, kind, new Date(time).toLocaleString(), ...labels].join(" · ")}
          value={body ?? "This body was withheld or erased."}
        />
      ))}
    </Fold>
  );
}

const Payload = ({ title, value }: { title: string; value: Value | object }) => (
  <>
    <h3 class="label">{title}</h3>
    {typeof value === "string" ? <Code text={value} language="json" /> : <Json value={value} />}
  </>
);

async function rebuild(state: State, { lane: name, seq, body }: Event<"request">, readBlob: ReadBlob) {
  const lane = replay(state, name, seq);
  const rendered = await new Renderer({ primitives, readBlob }).render(lane, body);
  const bytes = concat(...rendered.body);
  const matches = lane.salt !== undefined && rendered.digest(lane.salt) === body.digest;
  return { bytes, matches, value: JSON.parse(new TextDecoder().decode(bytes)) };
}

function ExactRequest({ state, request }: { state: State; request: Event<"request"> }) {
  const { readBlob } = useContext(Around);
  const { value: built, error } = useAsync(() => rebuild(state, request, readBlob), [request]);
  if (!built) return <Problem text={error} />;
  return (
    <>
      <p class={`banner ${built.matches ? "good" : "warning"}`}>
        {built.matches
          ? `Rebuilt from the record. Its ${formatCount(built.bytes.length)} bytes match the digest recorded for this request.`
          : "This does not match the recorded digest, so it is not what was sent. Something before it was withheld, erased or altered."}{" "}
        <Button onClick={() => download(`request-${request.seq}.json`, built.bytes as BlobPart)}>Save the bytes</Button>
      </p>
      <Json value={built.value} />
    </>
  );
}
