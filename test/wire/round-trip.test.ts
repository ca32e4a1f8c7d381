import { expect, onTestFinished, test } from "vitest";
import { attempt } from "../../src/plugin/exchange.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { codecFor } from "../../src/wire/index.ts";
import { APIS, laneWith, renderer, reply, result, routeFor, user } from "./support.ts";

test.each(APIS)("%s: a call goes out, comes back and is answered", async (api) => {
  const usage = { input: 7, output: 5, cacheRead: 3 };
  const model = await scriptedModel([
    { reasoning: "Hm.", text: "On it", calls: [{ name: "read", args: { a: 1 } }], usage },
  ]);
  onTestFinished(model.close);
  const route = routeFor(api, { baseUrl: model.url });
  const lane = laneWith(route, [user("Hi")]);
  const render = renderer();
  const send = async (): Promise<any> =>
    attempt({ route, codec: await codecFor(api), body: (await render.render(lane)).body });

  const { body } = await send();
  expect(body).toMatchObject({ stop: "end", usage });
  expect(body.parts).toMatchObject([{ text: "Hm." }, { text: "On it" }, { name: "read", args: '{"a":1}' }]);
  lane.context.push(reply(route, body.parts), result("3.2", "content"));
  expect((await send()).body.parts).toMatchObject([{ text: "done" }]);
  expect(model.requests[1]).toMatchObject({ tools: ["read"], results: ["content"] });
});
