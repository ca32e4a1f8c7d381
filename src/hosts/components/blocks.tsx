import { useContext, useEffect, useMemo } from "preact/hooks";
import type { BlobRef, Image } from "../../core/events.ts";
import { oneLine, printable, revealed } from "../../core/text.ts";
import * as view from "../view/index.ts";
import { Around, Button, Contained, download, First, Fold, Latest, useAsync } from "./chrome.tsx";
import { Code, Diff, Json, Tally } from "./code.tsx";
import { Markdown } from "./markdown.tsx";

const BLOCKS_SHOWN = 60;
const LANES_SHOWN = 5;
const TAIL_LINES = 8;
const SPEAKING = new Set(["bash", "agent", "workflow", "schedule"]);
const STATUS = { ...view.CALL_ENDINGS, error: "failed" };

export const Transcript = ({ blocks }: { blocks: readonly view.Block[] }) => (
  <div class="transcript">
    <Latest items={blocks} size={BLOCKS_SHOWN}>
      {(block) => <Kept key={`${block.type} ${block.id}`} block={block} />}
    </Latest>
  </div>
);

/** Preact skips a node that it has seen, so a block is drawn again only when its version rises. */
function Kept({ block }: { block: view.Block }) {
  return useMemo(
    () => (
      <Contained>
        <Block block={block} />
      </Contained>
    ),
    [block, block.version],
  );
}

function Block({ block }: { block: view.Block }) {
  switch (block.type) {
    case "user":
      return <User block={block} />;
    case "reply":
      return <Reply block={block} />;
    case "call":
      return <Call block={block} />;
    case "question":
      return <Answered block={block} />;
    case "summary":
      return <Summary block={block} />;
    case "note":
      return (
        <Fold class="step aside" summary={<Heading name={block.from} subject={block.text} />}>
          <Code text={block.text} />
        </Fold>
      );
    case "notice":
      return (
        <pre class={`notice ${block.level}`}>
          {block.command && <b>{`${oneLine(block.command)}\n`}</b>}
          {printable(block.text)}
        </pre>
      );
  }
}

export const Heading = ({ name, subject }: { name: string; subject: string }) => (
  <>
    <b>{oneLine(name, 60)}</b>
    <span class="subject">{oneLine(subject, 200)}</span>
  </>
);

function User({ block }: { block: view.UserBlock }) {
  const { typed, files } = view.typedPart(block.text);
  return (
    <div class="user">
      <p class="plain">{printable(typed)}</p>
      {files.length > 0 && (
        <Fold summary={<Heading name="attached" subject={files.join(", ")} />}>
          <Code text={block.text.slice(typed.length).trim()} />
        </Fold>
      )}
      <Images images={block.images} />
    </div>
  );
}

function Reply({ block: { thinking, text, writing, failure, done } }: { block: view.ReplyBlock }) {
  const around = useContext(Around);
  return (
    <>
      {thinking && (
        <Fold class="step aside" open={around.thinking} summary={<Heading name="thinking" subject={thinking} />}>
          <p class="plain thinking">{printable(thinking)}</p>
        </Fold>
      )}
      {text && <Markdown text={text} streaming={!done} />}
      {!done && writing > 0 && <p class="faint">Writing a call: {view.formatCount(writing)} characters</p>}
      {failure && <pre class="notice error">{printable(failure)}</pre>}
    </>
  );
}

function Call({ block }: { block: view.CallBlock }) {
  const { expanded, showLane, readBlob } = useContext(Around);
  const { tool, args, status, result, diff, display, lanes, byUser } = block;
  const rows = useMemo(() => (diff ? view.diffRows(diff) : undefined), [diff]);
  const subject = view.subjectOf(block);
  // What a command printed or a subagent said, and why a call failed, are worth seeing with no click.
  const peek = result ? (SPEAKING.has(tool) || status !== "ok" ? result.text : "") : block.output;
  const tail = printable(view.outputLines(peek.slice(-4000)).slice(-TAIL_LINES).join("\n"));
  const save = async (ref: BlobRef) => download(`${tool}-output.txt`, (await readBlob(ref)) as BlobPart);
  const summary = (
    <>
      <Heading name={tool} subject={subject} />
      {rows && <Tally rows={rows} />}
      <span class="figure">
        {STATUS[status] ?? (result?.ms && result.ms >= 100 ? view.formatDuration(result.ms) : "")}
      </span>
    </>
  );
  return (
    <div class={`step call ${status}`}>
      <Fold summary={summary} open={expanded || byUser}>
        {!byUser && <Json value={args} />}
        <Code text={result?.text ?? block.output} />
        {result?.output && (
          <Button onClick={() => result.output && save(result.output)}>
            Save the whole output ({view.formatCount(result.output.size)} bytes)
          </Button>
        )}
      </Fold>
      {tail && <pre class="tail">{tail}</pre>}
      {display && (
        <div class="display">
          <Markdown text={display} />
        </div>
      )}
      {rows && <Diff rows={rows} path={subject} />}
      <Images images={result?.images} />
      <First items={lanes} size={LANES_SHOWN}>
        {(lane) => (
          <Button key={lane} onClick={() => showLane(lane)}>
            Watch {lane} →
          </Button>
        )}
      </First>
    </div>
  );
}

function Answered({ block: { question, answer, done } }: { block: view.QuestionBlock }) {
  // While it waits, it is shown where it can be answered.
  if (!done) return null;
  const approval = question.type === "approval";
  const word = answer?.allow ? (approval ? "allowed" : "answered") : approval ? "denied" : "skipped";
  const detail = [answer?.text, answer?.remember && "remembered", answer && `by: ${answer.by}`].filter(Boolean);
  const summary = (
    <>
      <Heading name={answer ? word : "unanswered"} subject={question.text} />
      <span class="figure">{oneLine(detail.join(" · "), 50)}</span>
    </>
  );
  return (
    <Fold class="step aside" summary={summary}>
      <Code text={revealed([question.text, question.reason, answer?.text].filter(Boolean).join("\n\n"))} />
    </Fold>
  );
}

function Summary({ block }: { block: view.SummaryBlock }) {
  const { showChanges } = useContext(Around);
  const { reason, message } = block.end;
  return (
    <div class="summary">
      <p class="rule">
        <b class={reason === "done" ? "good" : reason === "cancelled" ? "" : "bad"}>{view.ENDINGS[reason]}</b>
        <span>{view.turnFigures(block).join(" · ")}</span>
        {!!block.facts?.files && <Button onClick={() => showChanges(block.facts?.turn)}>Review</Button>}
      </p>
      {message && reason !== "cancelled" && <p class="plain bad">{printable(message)}</p>}
      {view.turnFindings(block).map(({ text, tone }) => (
        <p key={text} class={tone}>
          {printable(text)}
        </p>
      ))}
    </div>
  );
}

const Images = ({ images = [] }: { images?: Image[] }) =>
  images.map((image) => <Picture key={image.blob} image={image} />);

function Picture({ image }: { image: Image }) {
  const { readBlob } = useContext(Around);
  // The record's media type is not used: opened in a tab, an SVG would be a document of this origin.
  const { value, error } = useAsync(
    async () => URL.createObjectURL(new Blob([(await readBlob(image)) as BlobPart], { type: "image/png" })),
    [image.blob],
  );
  useEffect(() => () => value && URL.revokeObjectURL(value), [value]);
  return value ? <img class="picture" src={value} alt="Attached" /> : <span class="faint">{error}</span>;
}
