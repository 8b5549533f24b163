import { join } from "node:path";
import { expect, test } from "vitest";
import { tsc } from "../../support/programs.ts";

const circular = { id: "ch_1", request: {} };
circular.request.response = circular;

test("the type of a result says what comes back from JSON", async () => {
  expect(await tsc(join(import.meta.dirname, "types"))).toEqual({ code: 0, output: "" });
});
