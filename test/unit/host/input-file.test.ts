import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readText } from "../../../src/host/input-file.ts";
import { project } from "../../support/models.ts";

const TEXT = "a: 1\nb: café 😀 \ufffd\n";
const read = (bytes, kind) => readText(join(project({ file: bytes }), "file"), kind);

test.each(["", "\ufeff"])("text is read in each encoding, with the mark %j", async (mark) => {
  const little = Buffer.from(mark + TEXT, "utf16le");
  for (const bytes of [Buffer.from(mark + TEXT), little, Buffer.from(little).swap16()]) {
    expect(await read(bytes, { fatal: true })).toBe(TEXT);
  }
});

test("a stray byte is replaced, or refused with its line", async () => {
  const bytes = Buffer.from("a\ncafé", "latin1");
  expect(await read(bytes)).toBe("a\ncaf\ufffd");
  await expect(read(bytes, { fatal: true })).rejects.toThrow("file, line 2: This is not UTF-8 or UTF-16 text.");
});

test.each([
  ["compressed", gzipSync(TEXT)],
  ["UTF-32", Buffer.from("fffe000061000000", "hex")],
])("a file that is %s is refused", async (_, bytes) => {
  await expect(read(bytes)).rejects.toMatchObject({
    code: "cannot-read",
    message: expect.stringContaining("is not UTF-8"),
  });
});

test("reading stops at the limit", async () => {
  async function* endless() {
    for (;;) yield Buffer.alloc(512, "a");
  }
  expect(await read("a".repeat(1024), { mostBytes: 1024 })).toHaveLength(1024);
  await expect(readText("-", { mostBytes: 1024, stream: endless() })).rejects.toThrow("the limit of 1 KiB");
});

test("a folder and a missing file say so", async () => {
  const folder = project({ file: "" });
  await expect(readText(folder)).rejects.toThrow("it is a folder");
  await expect(readText(join(folder, "gone"))).rejects.toMatchObject({ code: "no-such-file" });
});
