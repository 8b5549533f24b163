import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { instanceFor } from "../../../src/cli/recordings.ts";
import { checkSync, contract } from "../../../src/entries/index.ts";
import { readRecording } from "../../../src/formats/read.ts";
import { rerun } from "../../../src/formats/rerun.ts";
import { readText } from "../../../src/host/input-file.ts";
import { project } from "../../support/models.ts";

const report = JSON.stringify(checkSync(contract, { faults: ["replay-on-crash"] }));
const edited = (change) => {
  const copy = JSON.parse(report);
  change(copy, copy.properties[0].trace);
  return JSON.stringify(copy);
};

describe("a bad file gets a message that names the cause", () => {
  test.each([
    ["empty", " \n", "damaged-trace", "the file is empty"],
    ["cut short", report.slice(0, 500), "damaged-trace", "not valid JSON"],
    ["nested without end", "[".repeat(9000) + "]".repeat(9000), "damaged-trace", "deeper than the limit"],
    ["missing its steps", edited((_, trace) => delete trace.steps), "damaged-trace", "must have `initial` and `steps`"],
    ["missing a state", edited((_, trace) => delete trace.steps[1].state), "damaged-trace", "step 2 must have"],
    ["looping nowhere", edited((_, trace) => Object.assign(trace, { loop: 9 })), "damaged-trace", "`loop` is 9"],
    ["looping wrongly", edited((_, trace) => Object.assign(trace, { loop: 0 })), "damaged-trace", "does not lead back"],
    ["bad ITF", '{"vars": ["n"], "states": [{"n": {"#bigint": "x"}}]}', "damaged-trace", "is not an ITF value"],
    ["text", "✗ EO", "foreign-trace", "It is not JSON"],
    ["a manifest", '{"name": "app"}', "foreign-trace", 'Its fields are ["name"]'],
    [
      "another model's",
      edited((r) => Object.assign(r, { model: "job", params: { a: 1 } })),
      "foreign-trace",
      '"job", not "contract"',
    ],
    ["a pass", JSON.stringify(checkSync(contract)), "no-trace", "no trace to replay"],
    [
      "from a newer rmc",
      edited((r) => Object.assign(r, { schema: 2 })),
      "outdated-trace",
      "schema 2, but this version",
    ],
    ["of a lost fault", edited((r) => r.faults.push("gone")), "outdated-trace", 'Unknown fault "gone"'],
    [
      "without its fault",
      edited((r) => r.faults.pop()),
      "outdated-trace",
      "Step 2 cannot be taken: crash(replay) is not enabled",
    ],
    [
      "of other states",
      edited((_, trace) => trace.steps[2].state.next++),
      "outdated-trace",
      "next is 2 in the model, but 3 in the trace",
    ],
    ["of another start", edited((_, trace) => trace.initial.next++), "outdated-trace", "not an initial state"],
  ])("%s", (_, text, code, message) => {
    const replay = () => {
      const recording = readRecording(text);
      rerun(instanceFor(contract, recording, {}).definition, recording.traces[0]);
    };
    expect(replay).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
  });
});

test.each(["utf8", "utf16le"])("a file saved as %s with a byte order mark is read", async (encoding) => {
  const folder = project({ "t.json": Buffer.from(`\ufeff${report}`, encoding) });
  expect(await readText(join(folder, "t.json"))).toBe(report);
});
