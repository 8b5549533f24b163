import { describe, expect, test } from "vitest";
import { contract } from "../../models/contract/index.ts";
import { builtIn } from "../../models/index.ts";
import { checkHere } from "../../src/search/check-here.ts";
import { rmc, start } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { ladderFile } from "../unit/tools/sweep/fixture.ts";

describe("rmc sweep", () => {
  test("each cell equals a check of its own, on any number of threads", async () => {
    const args = ["sweep", "--set", "crashes=2,0", "--fault", "replay-on-crash,no-recovery", "--json", "--workers"];
    const one = await rmc([...args, "1"]);
    expect(await rmc([...args, "3"])).toMatchObject({ code: 0, stdout: one.stdout });
    const { cells, ranges } = JSON.parse(one.stdout);
    expect([cells.length, ranges]).toEqual([8, { crashes: [0, 2] }]);
    for (const cell of cells) {
      const { verdict, states, transitions, properties } = checkHere(contract, {
        params: cell.params,
        faults: cell.faults,
      });
      expect(cell).toMatchObject({ verdict, states, transitions });
      expect(cell.properties.map((p) => [p.id, p.steps])).toEqual(properties.map((p) => [p.id, p.trace?.steps.length]));
    }
  });

  test("finds the smallest configurations, and only the least combination", async () => {
    const { code, stdout } = await rmc([
      "sweep",
      ladderFile(scratch()),
      "--set",
      "top=4,1..3,7",
      "--combine",
      "3",
      "--json",
    ]);
    const safe = { property: "safe", params: { top: 2, note: "" }, faults: ["a", "b"], steps: 2 };
    const low = { property: "low", params: { top: 3, note: "" }, faults: ["c"], steps: 3 };
    const { cells, smallest, combinations, skipped } = JSON.parse(stdout);
    expect([code, cells.length, skipped[0].reason]).toEqual([0, 32, "Not seven."]);
    expect(smallest).toEqual([safe, low].map((breach) => ({ ...breach, certain: true })));
    expect(combinations).toEqual([safe]);
  });

  test("an error in some cells exits 2, points at the line, and keeps the others", async () => {
    const extra = 'if (faults.b) throw new Error("no b"); if (faults.c) process.exit(1);';
    const { code, stdout, stderr } = await rmc([
      "sweep",
      ladderFile(scratch(), extra),
      "--combine",
      "1",
      "--workers",
      "1",
    ]);
    expect(code).toBe(2);
    expect(stdout).toMatch(/^a +✓ +✓ +2\nb +\? +\? +error\nc +\? +\? +error$/m);
    expect(stderr).toMatch(/2 checks failed.*With b: .*no b.*ladder\.ts:10.*With c: The thread failed/s);
  });

  test.each(Object.keys(builtIn))("takes the built-in model %s", async (name) => {
    const { stdout, stderr } = await rmc(["sweep", name, "--combine", "0", "--max-depth", "1", "--json"]);
    expect(JSON.parse(stdout).cells[0].states, stderr).toBeGreaterThan(1);
  });

  test("a limit exits 3, and passes nothing", async () => {
    const { code, stdout } = await rmc(["sweep", "--combine", "0", "--max-depth", "1"]);
    expect(code).toBe(3);
    expect(stdout).toMatch(/^\(none\)( +\?){8} +\d+\+$/m);
    expect(stdout).toContain("1 check stopped early or did not run: max-depth.");
  });

  test("Ctrl-C prints what is known", async () => {
    const file = ladderFile(scratch(), 'if (faults.b) { process.kill(process.pid, "SIGINT"); for (;;); }');
    const { code, stdout } = await start(["sweep", file, "--combine", "1", "--workers", "1", "--json"]).done;
    expect(code).toBe(3);
    expect(JSON.parse(stdout).cells.map((cell) => cell.stoppedBy ?? cell.verdict)).toEqual([
      "holds",
      "holds",
      "interrupted",
      "interrupted",
    ]);
  });

  test.each([
    ['Did you mean "tasks"', ["--set", "task=2..3"]],
    ['Did you mean "EO"', ["--property", "E0"]],
    ["no --checkpoint", ["--checkpoint", "saved"]],
    ["to each `rmc worker`", ["--redis", "redis://127.0.0.1", "--workers", "2"]],
  ])("refuses with %s", async (message, args) => {
    expect(await rmc(["sweep", ...args])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});
