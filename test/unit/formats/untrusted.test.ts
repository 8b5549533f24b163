import { join } from "node:path";
import { expect, test } from "vitest";
import { builtInFor } from "../../../src/cli/recordings.ts";
import { project } from "../../support/models.ts";

test.skipIf(process.platform === "win32").each(["a'; echo b.ts", "$(echo a).ts", "a\\'.ts", "a\nb.ts", "a&b.ts"])(
  "the name %j is not offered for pasting",
  (source) => {
    const file = join(project({ [source]: "" }), "t.json");
    expect(() => builtInFor({ source }, file, ["replay", "t.json"])).toThrow(/^.*\nName the model: .* t.json MODEL$/);
  },
);

test.each([
  [{ model: "job" }, "does not say which file"],
  [{ model: "contract", source: "gone.ts" }, 'its model is in "gone.ts"'],
  [{ model: "constructor" }, "does not say which file"],
  [{}, "does not say which model"],
])("a trace that names %j asks for the model", (recording, problem) => {
  const message = expect.stringMatching(`${problem}.*\nName the model: rmc replay t.json MODEL$`);
  expect(() => builtInFor(recording, "t.json", ["replay", "t.json"])).toThrow(expect.objectContaining({ message }));
});
