// Puts a session's question to the person at the editor.
import type {
  AgentContext,
  CreateElicitationResponse,
  PermissionOption,
  RequestPermissionResponse,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { type Answer, oneLine, type Question, revealed } from "../../plugin/index.ts";
import { fenced } from "./updates.ts";

export interface Asking {
  client: AgentContext;
  sessionId: string;
  /** The call that the editor shows it under. */
  toolCallId: string;
  /** Whether the editor can show a form. */
  forms: boolean;
  signal: AbortSignal;
}

const BY = "user";
const REFUSE: PermissionOption = { optionId: "reject", name: "Reject", kind: "reject_once" };

async function choose(
  { client, sessionId, toolCallId, signal }: Asking,
  question: Question,
  options: PermissionOption[],
) {
  const text = revealed(question.text);
  const content = [fenced([text, question.reason && revealed(question.reason)].filter(Boolean).join("\n\n"))];
  const toolCall: ToolCallUpdate = { toolCallId, title: oneLine(text), content };
  const params = { sessionId, toolCall, options: [...options, REFUSE] };
  const { outcome }: RequestPermissionResponse = await client.request("session/request_permission", params, {
    cancellationSignal: signal,
  });
  return options.find(({ optionId }) => outcome.outcome === "selected" && outcome.optionId === optionId);
}

async function approval(asking: Asking, question: Question): Promise<Answer> {
  const options: PermissionOption[] = [{ optionId: "allow", name: "Allow", kind: "allow_once" }];
  const rules = question.rules?.join(", ");
  if (rules)
    options.push({ optionId: "always", name: `Allow ${revealed(rules)} in this session`, kind: "allow_always" });
  const chosen = await choose(asking, question, options);
  return { allow: chosen !== undefined, by: BY, remember: chosen?.kind === "allow_always" || undefined };
}

async function input(asking: Asking, question: Question): Promise<string | undefined> {
  const { client, sessionId, forms, signal } = asking;
  const { text: message, options = [] } = question;
  if (forms) {
    const answer = { type: "string", title: "Answer", description: options.join(" · ") || undefined } as const;
    const requestedSchema = { type: "object" as const, properties: { answer }, required: ["answer"] };
    const params = { mode: "form" as const, sessionId, message, requestedSchema };
    const reply: CreateElicitationResponse = await client.request("elicitation/create", params, {
      cancellationSignal: signal,
    });
    const given = reply.action === "accept" && (reply.content as Record<string, unknown> | undefined)?.answer;
    return typeof given === "string" ? given : undefined;
  }
  if (!options.length) return undefined;
  const choices = options.map((name, at) => ({ optionId: String(at), name, kind: "allow_once" as const }));
  return (await choose(asking, question, choices))?.name;
}

export async function askEditor(asking: Asking, question: Question): Promise<Answer> {
  if (question.type === "approval") return approval(asking, question);
  const text = await input(asking, question);
  return { allow: text !== undefined, by: BY, text };
}
