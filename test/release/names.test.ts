import { expect, test } from "vitest";
import { stored } from "./stored.ts";

test.each(Object.entries(stored("exports.json")))("%s exports all that it did", async (entry, names) => {
  expect(Object.keys(await import(entry))).toEqual(expect.arrayContaining(names));
});
