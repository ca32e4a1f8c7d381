import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, scratch } from "../support/index.ts";
import { ctrl, KEY, pasted, terminal } from "./terminal.ts";

const CONFIG = "~/.config/sworn/config.jsonc";

test("guides to a server, keeps the first prompt, and needs no guide the next time", async () => {
  const box = scratch({ [CONFIG]: "\ufeff// mine\r\n{}\r\n" });
  const model = await box.model(["Hello there"]);
  const tty = terminal(box, ["say hello"]);
  await tty.see("Connect a model");
  tty.press("my own\r");
  await tty.see("The server's address");
  tty.press("ftp://nowhere\r");
  await tty.see("not a server's address");
  tty.press("my own\r");
  await tty.see("The server's address");
  tty.press(pasted(model.url) + KEY.enter);
  await tty.see(/The model's id|Connected/);
  if (tty.all().includes("The model's id")) tty.press("scripted\r");
  await tty.see("Hello there\n\n✓ Done");
  expect(box.read(CONFIG)).toContain("// mine");
  const again = terminal(box, ["say more"]);
  await again.see("✓ Done");
  expect(model.requests).toHaveLength(2);
  await again.send("/model local/other");
  await again.see("saved as your model setting");
  const third = terminal(box, []);
  await third.ready();
  third.press(KEY.up);
  await third.see("│ › say more");
  third.press(KEY.enter);
  await third.see("✓ Done");
  expect(model.requests[2].body.model).toBe("other");
});

test("a key is never shown, is saved for the user alone, and is out of the sandbox's sight", async () => {
  const box = scratch();
  const key = "acme-0123456789abcdef";
  const file = box.path("~/.local/share/sworn/api-keys/ACME_API_KEY");
  const model = await box.model([bash(`wc -c < ${file} || echo HIDDEN$((1+1))`)]);
  box.write(
    CONFIG,
    JSON.stringify({ providers: { acme: { baseUrl: model.url, key: "ACME_API_KEY", default: "one" } } }),
  );
  const tty = terminal(box, []);
  await tty.see("Connect a model");
  tty.press("acme\r");
  await tty.see("Paste the key");
  tty.press(pasted(`${key}\n`) + KEY.enter);
  await tty.see("Connected to acme/one");
  await tty.send("look");
  await tty.see("✓ Done");
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${key}`);
  expect(model.requests[1].result).toContain("HIDDEN2");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(tty.raw).not.toContain(key.slice(5));
});

test("a key that the environment would override is refused, and not saved", async () => {
  const acme = { baseUrl: "http://localhost/v1", key: "ACME_API_KEY", default: "one" };
  const box = scratch({ [CONFIG]: JSON.stringify({ model: "acme/one", providers: { acme } }) });
  const tty = terminal(box, [], { env: { ACME_API_KEY: "the-old-key" } });
  await tty.send("/login");
  await tty.see("Connect a model");
  tty.press("acme\r");
  await tty.see("Paste a new key");
  tty.press(pasted("the-new-key") + KEY.enter);
  await tty.see("ACME_API_KEY is set in the environment");
  expect(existsSync(box.path("~/.local/share/sworn/api-keys/ACME_API_KEY"))).toBe(false);
});

test("with no model, a message is kept and nothing is saved", async () => {
  const tty = terminal(scratch(), []);
  await tty.see("Connect a model");
  tty.press(KEY.escape);
  await tty.see("/login connects one");
  tty.press("a long thought\r");
  await tty.see(/✗ No model is connected[\s\S]*│ › a long thought/);
  tty.press(ctrl("c") + ctrl("c"));
  expect(await tty.exited).toBe(0);
  expect(tty.all()).not.toContain("To go on");
});
