import { expect, test } from "vitest";
import { call, scratch } from "../support/index.ts";

test("a file that git would encrypt is not committed in the clear", async () => {
  const box = scratch({ ".gitattributes": "*.key filter=crypt\n" });
  box.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  box.commit();
  const head = box.git("rev-parse", "HEAD");
  await box.model(["new.key", "plain.txt"].map((path) => call("write", { path, content: "words\n" })));
  await box.run("go");
  expect(await box.sworn(["commit"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/filter.*: new\.key\. /),
  });
  expect(box.git("rev-parse", "HEAD")).toBe(head);
});
