import { chmodSync, readFileSync, statSync, truncateSync, utimesSync } from "node:fs";
import { PhotonImage } from "@silvia-odwyer/photon-node";
import { applyPatch } from "diff";
import { expect, test } from "vitest";
import { unifiedDiff } from "../../src/plugin/diff.ts";
import { storeImage } from "../../src/plugin/images.ts";
import { expandMentions } from "../../src/plugin/mentions.ts";
import { driven } from "./support.ts";

const picture = (width: number, height: number) =>
  new PhotonImage(new Uint8Array(width * height * 4).fill(200), width, height);
const numbered = (count: number, word = "line") =>
  Array.from({ length: count }, (_, n) => `${word} ${n + 1}\n`).join("");

test("read gives ranges, says how to go on, and stamps what it read", async () => {
  const { use, box } = await driven({ "a.txt": numbered(3000), long: "x".repeat(200_000), empty: "", "d/b": "" });
  const result = await use("read", { path: "a.txt", offset: 2, limit: 2 });
  expect(result.text).toBe("line 2\nline 3\n[Lines 2-3. More from offset 4.]");
  expect(result.asOf).toEqual([
    { source: box.path("a.txt"), version: expect.stringMatching(/^sha256:/), date: expect.any(Number) },
  ]);
  expect((await use("read", { path: "a.txt" })).text).toMatch(/line 2000\n\[Lines 1-2000/);
  expect((await use("read", { path: "a.txt", offset: 3000 })).text).toBe("line 3000\n");
  expect((await use("read", { path: "a.txt", offset: 3001 })).text).toMatch(/has 3000 lines/);
  expect((await use("read", { path: "long" })).text).toMatch(/^x{51200}\n\[Line 1 is cut/);
  expect((await use("read", { path: "empty" })).text).toMatch(/empty/);
  expect((await use("read", { path: "." })).text).toBe("a.txt\nd/\nempty\nlong");
  expect((await use("read", { path: "nope" })).text).toMatch(/does not exist/);
});

test("ten lines of a huge log are read without the rest", async () => {
  const { use, box } = await driven({ log: numbered(50_000) });
  truncateSync(box.path("log"), 2 ** 36);
  expect((await use("read", { path: "log", offset: 40_000, limit: 10 })).text).toMatch(/^line 40000\n/);
});

test("images are known by their whole signature, checked and shrunk", async () => {
  const small = picture(4, 4).get_bytes();
  const gif = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
  const wide = picture(8340, 8);
  const files = { png: wide.get_bytes(), jpeg: wide.get_bytes_jpeg(80), small, gif, cut: small.subarray(0, 50) };
  const { use, session } = await driven({ ...files, text: "GIF89a is a format\n", binary: "a\0b" });
  expect((await use("read", { path: "text" })).text).toBe("GIF89a is a format\n");
  expect((await use("read", { path: "binary" })).text).toMatch(/is binary/);
  expect(await use("read", { path: "cut" })).toMatchObject({ status: "error", text: expect.stringMatching(/damaged/) });
  for (const path of ["png", "jpeg"]) {
    const [image] = (await use("read", { path })).images;
    expect(image.mediaType).toBe(`image/${path}`);
    expect(PhotonImage.new_from_byteslice(await session.readBlob(image)).get_width()).toBe(2000);
  }
  expect((await use("read", { path: "small" })).images[0].size).toBe(small.length);
  expect((await use("read", { path: "gif" })).images[0].mediaType).toBe("image/png");
});

test.each([
  [1, 2000, "top left"],
  [2, 2000, "top right"],
  [3, 2000, "bottom right"],
  [4, 2000, "bottom left"],
  [5, 40, "top left"],
  [6, 40, "top right"],
  [7, 40, "bottom right"],
  [8, 40, "bottom left"],
])("a shrunk photo with EXIF orientation %i is upright", async (orientation, width, corner) => {
  const pixels = new Uint8Array(2500 * 50 * 4);
  for (let row = 0; row < 25; row++) pixels.fill(255, row * 2500 * 4, (row * 2500 + 100) * 4);
  const jpeg = new PhotonImage(pixels, 2500, 50).get_bytes_jpeg(90);
  const exif = `ffe100224578696600004d4d002a0000000800010112000300000001000${orientation}000000000000`;
  const put = async (bytes: Uint8Array): Promise<any> => ({ image: PhotonImage.new_from_byteslice(bytes) });
  const photo = Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif, "hex"), jpeg.subarray(2)]);
  const { image }: any = await storeImage({ put }, photo);
  expect(image.get_width()).toBe(width);
  const x = corner.endsWith("left") ? 2 : width - 3;
  const y = corner.startsWith("top") ? 2 : image.get_height() - 3;
  expect(image.get_raw_pixels()[(y * width + x) * 4]).toBeGreaterThan(200);
});

test("the literal path comes first, and look-alikes only name files that exist", async () => {
  const { use, box } = await driven({
    "@types/a.d.ts": "scoped",
    "types/a.d.ts": "plain",
    "a\u3000b": "wide",
    "a b": "narrow",
    "Shot 1.02\u202fPM.txt": "shot",
  });
  expect((await use("read", { path: "@types/a.d.ts" })).text).toBe("scoped");
  expect((await use("read", { path: "a\u3000b" })).text).toBe("wide");
  expect((await use("read", { path: "@Shot 1.02 PM.txt" })).text).toBe("shot");
  await use("write", { path: "@new/x", content: "x" });
  expect(box.read("@new/x")).toBe("x");
});

test("write never undoes the user's save, after an edit or a resume either", async () => {
  const { use, box, resume } = await driven({ a: "one\ntwo\n" });
  await use("read", { path: "a" });
  utimesSync(box.path("a"), 1, 1);
  expect((await use("write", { path: "a", content: "one\n2\n" })).status).toBe("ok");
  box.write("a", "one\n2\nmine\n");
  await resume();
  expect((await use("write", { path: "./a", content: "x" })).text).toMatch(/changed since/);
  expect((await use("edit", { path: "a", old: "one", new: "1" })).text).toMatch(/other changes/);
  expect((await use("write", { path: "a", content: "x" })).status).toBe("error");
  expect(box.read("a")).toBe("1\n2\nmine\n");
  await use("read", { path: "a" });
  expect((await use("write", { path: "a", content: "x" })).status).toBe("ok");
});

test("edit takes other spellings, keeps the mode, and applies all of its edits or none", async () => {
  const { use, box } = await driven({ a: "a b c d\n" });
  chmodSync(box.path("a"), 0o755);
  await use("edit", { file_path: "a", old_string: "a", new_string: "1", why: "stray" });
  await use("edit", { path: "a", edits: '[{"oldText":"b","newText":"2"}]' });
  const { details } = await use("edit", { path: "a", edits: { old: "c", new: "3" } });
  expect(details.diff).toBe("--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-1 2 c d\n+1 2 3 d\n");
  const edits = [
    { old: "d", new: "4" },
    { old: "missing", new: "" },
  ];
  expect((await use("edit", { path: "a", edits })).status).toBe("error");
  expect(box.read("a")).toBe("1 2 3 d\n");
  expect(statSync(box.path("a")).mode & 0o777).toBe(0o755);
});

test("a file that is not UTF-8 loses no character", async () => {
  const { use, box } = await driven({ a: Buffer.from("caf\xe9 one", "latin1") });
  const { text } = await use("read", { path: "a" });
  expect((await use("write", { path: "a", content: `${text}!` })).text).toMatch(/not UTF-8/);
  await use("edit", { path: "a", old: "one", new: "two" });
  expect(readFileSync(box.path("a"), "latin1")).toBe("caf\xe9 two");
});

test("the diff of a whole rewrite still applies", () => {
  const [before, after] = [numbered(20_000), `${numbered(20_000, "row")}end`];
  expect(applyPatch(before, unifiedDiff("a", before, after))).toBe(after);
});

test("@mentions attach files and images, and leave other words alone", async () => {
  const files = { "a b.txt": "spaced", "c.txt": "plain", "p.png": picture(2, 2).get_bytes() };
  const { session, use, box } = await driven(files);
  const prompt = 'See @"a b.txt", (@c.txt) and @p.png. Ask @bob or me@c.txt';
  const { text, ...options } = await expandMentions(prompt, session.main);
  expect([...text.matchAll(/<file path="(.*)">\n(.*)/g)].map((match) => match[2])).toEqual([
    "spaced",
    "plain",
    "Image p.png",
  ]);
  expect(options.images).toHaveLength(1);
  expect((await session.send(text, options)).reason).toBe("done");
  box.write("c.txt", "mine");
  expect((await use("write", { path: "c.txt", content: "x" })).text).toMatch(/changed since/);
});

test("write keeps what a file held if the model never read it, and never takes an append for a replacement", async () => {
  const { box, use } = await driven({ a: "the user's\n" });
  expect((await use("write", { path: "a", content: "more\n", append: true })).text).toMatch(/cannot append/);
  expect((await use("write", { path: "new/", content: "" })).text).toMatch(/names a folder/);
  const copy = /What it held is in (\S+)/.exec((await use("write", { path: "a", content: "new\n" })).text)?.[1];
  expect(box.read("a")).toBe("new\n");
  expect((await use("read", { path: copy })).text).toBe("the user's\n");
  expect((await use("write", { path: "a", content: "newer\n" })).text).toBe("Replaced a (6 bytes).");
});

test("write keeps a copy when it drops a masked secret or lines that were not read, and only then", async () => {
  const secret = `TOKEN=ghp_${"aB3".repeat(12)}\n`;
  const { use } = await driven({ ".env": `A=1\n${secret}`, long: "one\ntwo\nthree\n", whole: "\ufeffone\r\ntwo\r\n" });
  const copyOf = async (path: string) => {
    const copy = /What it held is in (\S+)/.exec((await use("write", { path, content: "new\n" })).text)?.[1];
    return copy && readFileSync(copy, "utf8");
  };
  await use("read", { path: ".env" });
  await use("read", { path: "long", limit: 2 });
  await use("read", { path: "whole" });
  await use("edit", { path: "whole", old: "two", new: "2" });
  const copies = [await copyOf(".env"), await copyOf("long"), await copyOf("whole")];
  expect(copies).toEqual([`A=1\n${secret}`, "one\ntwo\nthree\n", undefined]);
});
