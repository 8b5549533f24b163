import { spawnSync } from "node:child_process";
import { checkSync, system } from "rmc";
import { describe, expect, test } from "vitest";
import { printable } from "../../../src/base/text.ts";
import { commandLine, shellWord } from "../../../src/formats/text/command.ts";
import { renderColumns, wrap } from "../../../src/formats/text/layout.ts";
import { renderTrace } from "../../../src/formats/text/trace.ts";
import { sweepCsv } from "../../../src/tools/sweep/csv.ts";

describe("layout", () => {
  test("columns line up by the room that text takes", () => {
    const cells = ["支払い", "👩‍👩‍👧 a", "e\u0301", "\u001b[1mab\u001b[22m"];
    const gaps = [2, 4, 7, 6];
    expect(
      renderColumns(
        cells.map((cell) => [cell, "x"]),
        "",
      ).split("\n"),
    ).toEqual(cells.map((cell, row) => `${cell}${" ".repeat(gaps[row])}x`));
  });

  test("so do the steps of a trace", () => {
    const next = (n) => (n < 2 ? [[["支払い", "pay"][n], n + 1]] : []);
    const [{ trace }] = checkSync(system({ init: 0, next }).invariant("low", (n) => n < 2)).properties;
    expect(renderTrace(trace)).toMatch(/支払い {2}\S.*\n.*pay {5}\S/);
  });

  test("lines break between parts", () => {
    expect(wrap(["支払 い", "a b", "c", "a long part"], 10)).toEqual(["支払 い", "a b · c", "a long part"]);
  });
});

describe("a command", () => {
  const WORDS = [
    ...["", "a b", "it's", '"', "$HOME", "`id`", "a!b", "~", "=ls", "a,b", "{a,b}", "*", "#", "\\n", "%s", "é😀"],
    ...["a\nb", "\t", "\u001b[2J", "-\u202e'\"%s\\!$(id) é😀", "\u009b1", "\r"],
  ];
  const shells = ["sh", "bash", "zsh"].filter((shell) => !spawnSync(shell, ["-c", ":"]).error);

  test.each(shells)("gives %s each word as it was, and holds nothing unprintable", (shell) => {
    const words = WORDS.map(shellWord).join(" ");
    expect(printable(words)).toBe(words);
    const { stdout } = spawnSync(shell, ["-c", `printf '%s\\0' ${words}`], { encoding: "utf8" });
    expect(stdout.split("\0")).toEqual([...WORDS, ""]);
  });

  test("lets no file or value pass for a flag", () => {
    const flags = { maxStates: 0, cache: false, fault: ["a", "-V"], preset: undefined, bail: true };
    expect(commandLine(["explore", "-m.ts"], flags, ["-x"])).toBe(
      "rmc explore ./-m.ts --max-states 0 --no-cache --fault a --fault=-V --bail -- -x",
    );
  });
});

test("a CSV holds no terminal escape and no formula", () => {
  const cell = {
    params: { "a\u001b[2J": "=1+1", low: -1, on: false },
    faults: ['x,"y"\u202e'],
    verdict: "error",
    error: "one\n\u009btwo",
    properties: [{ id: "p\u0007", verdict: "holds" }],
  };
  expect(sweepCsv({ cells: [cell] })).toBe(
    "params.a\\u001b[2J,params.low,params.on,faults,verdict,complete,stoppedBy,states,transitions,depth,error," +
      `p\\u0007.verdict,p\\u0007.steps\n'=1+1,-1,false,"x,""y""\\u202e",error,,,,,,"one\n\\u009btwo",holds,`,
  );
});
