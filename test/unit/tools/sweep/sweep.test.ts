import { describe, expect, test } from "vitest";
import { contract } from "../../../../models/contract/index.ts";
import { NOT_RUN } from "../../../../src/tools/sweep/cell.ts";
import { sweepCsv } from "../../../../src/tools/sweep/csv.ts";
import { expandRanges, gridOf } from "../../../../src/tools/sweep/grid.ts";
import { summarise } from "../../../../src/tools/sweep/summary.ts";

describe("the grid", () => {
  const grid = (spec) => gridOf(contract, { ranges: {}, faults: [], combine: 2, ...spec });

  test("has every set of up to so many faults, once", () => {
    const sizes = [0, 1, 2, 3, 99].map((combine) => new Set(grid({ combine }).choices.map((c) => `${c.faults}`)).size);
    expect(sizes).toEqual([1, 14, 92, 378, 2 ** 13]);
  });

  test("skips parameters that do not go together, unless that leaves none", () => {
    const { choices, skipped } = grid({ ranges: { tasks: [2, 3], gate: [2, 3] }, combine: 0 });
    expect(choices.map(({ params }) => `${params.tasks} ${params.gate}`)).toEqual(["2 2", "3 2", "3 3"]);
    expect(skipped).toMatchObject([
      { params: { tasks: 2, gate: 3 }, reason: expect.stringContaining("at most tasks") },
    ]);
    expect(() => grid({ ranges: { gate: [8, 9] } })).toThrow("at most tasks");
  });

  test("refuses a value out of range, an unknown fault and too many cells", () => {
    expect(() => grid({ ranges: { tasks: [1, 2] } })).toThrow("tasks must be a whole number from 2");
    expect(() => grid({ faults: ["fork-ignore"] })).toThrow('Did you mean "fork-ignored"');
    expect(() => grid({ ranges: { tasks: [2, 3, 4, 5, 6, 7, 8] }, combine: 13 })).toThrow("more than 50,000 cells");
  });

  test("ranges are written out", () => {
    expect(expandRanges("-1..1, 5,x")).toEqual(["-1", "0", "1", "5", "x"]);
    expect(() => expandRanges("5..2")).toThrow("Did you mean 2..5?");
    expect(() => expandRanges("1..99999999999")).toThrow("more than 50,000 cells");
  });
});

describe("the summary", () => {
  const summary = (verdicts) => {
    const cells = Object.entries(verdicts).map(([faults, verdict]) => ({
      params: { note: '=a,"b"' },
      faults: [...faults],
      ...(verdict ? { verdict, complete: true, states: 1, properties: [{ id: "P", verdict }] } : NOT_RUN),
    }));
    return summarise("m", { ranges: {}, skipped: [] }, cells);
  };

  test("claims nothing that rests on a cell which was not decided", () => {
    expect(summary({ "": "holds", a: "holds", b: null, ab: "violated" })).toMatchObject({
      complete: false,
      smallest: [{ faults: ["a", "b"], certain: false }],
      combinations: [],
    });
  });

  test("CSV quotes text, and keeps a spreadsheet from running it", () => {
    expect(sweepCsv(summary({ "": "holds", ab: null }))).toBe(
      [
        "params.note,faults,verdict,complete,stoppedBy,states,transitions,depth,error,P.verdict,P.steps",
        `"'=a,""b""",,holds,true,,1,,,,holds,`,
        `"'=a,""b""",a+b,inconclusive,false,interrupted,,,,,,`,
      ].join("\n"),
    );
  });
});
