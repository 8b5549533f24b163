import { expect, test } from "vitest";
import { tsc } from "../../support/programs.ts";

test("the mistakes in fixtures do not compile against the shipped types, and the examples do", async () => {
  expect(await tsc(import.meta.dirname)).toEqual({ code: 0, output: "" });
});
