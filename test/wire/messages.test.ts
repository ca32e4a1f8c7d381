import { expect, test } from "vitest";
import { bodyOf, decode, IMAGE, reply, result, routeFor, user } from "./support.ts";

const whole = (stop_reason: string) =>
  JSON.stringify({
    type: "message",
    content: [{ type: "tool_use", id: "t", name: "read", input: { path: "a" } }],
    stop_reason,
    usage: { input_tokens: 5, output_tokens: 2 },
  });

test("the answer of a server that does not stream is read", async () => {
  expect((await decode("messages", [whole("tool_use")])).body).toEqual({
    parts: [{ type: "call", id: "t", name: "read", args: '{"path":"a"}' }],
    stop: "end",
    usage: { input: 5, output: 2 },
  });
});

test("a reply that failed its schema is discarded with its calls, and still counted", async () => {
  expect(await decode("messages", [whole("schema_enforcement_failed")])).toMatchObject({
    kind: "failure",
    body: { code: "incomplete", usage: { input: 5, output: 2 } },
  });
});

test("a failed result with an image is not marked as an error, which may hold only text", async () => {
  const route = routeFor("messages");
  const failed: any = { ...result("3.0"), status: "error", images: [IMAGE] };
  const body = await bodyOf(route, [user("go"), reply(route, [{ type: "call", name: "read", args: "{}" }]), failed]);
  expect(body.messages[2].content[0].content).toHaveLength(2);
  expect(body.messages[2].content[0].is_error).toBeUndefined();
});
