import { describe, expect, test } from "vitest";
import { rmc, start } from "../support/cli.ts";
import { project } from "../support/models.ts";

describe("rmc simulate", () => {
  test("exits 3 when it finds nothing", async () => {
    const { code, stdout } = await rmc(["simulate", "--preset", "paper", "--walks", "20"]);
    expect([code, stdout]).toEqual([3, expect.stringMatching(/Inconclusive.*Took 20 walks with seed \d+/s)]);
    expect(stdout).not.toMatch(/holds|✓/i);
  });

  test("prints a command that reproduces the counterexample, and JSON that replays", async () => {
    const found = await rmc([
      "simulate",
      "--fault",
      "replay-on-crash",
      "--preset",
      "paper",
      "--walks",
      "30",
      "--seed",
      "7",
    ]);
    const [, story, words] = /(✗ CO.*?)Reproduce: rmc (.*?)\n/s.exec(found.stdout);
    expect([found.code, (await rmc(words.split(" "))).stdout]).toEqual([1, expect.stringContaining(story)]);
    const json = await rmc([...words.split(" "), "--json"]);
    expect(await rmc(["replay", "-"], { input: json.stdout })).toMatchObject({ code: 1, stderr: "" });
  });

  test("Ctrl-C gives a report", async () => {
    const text = `import { system } from "rmc";
      export default system({ init: 0, next(n) { if (n === 1) console.error("walking"); return [["up", n + 1]]; } });`;
    const { child, done } = start(["simulate", "m.ts", "--max-time", "10m"], { cwd: project({ "m.ts": text }) });
    child.stderr.once("data", () => child.kill("SIGINT"));
    expect(await done).toMatchObject({ code: 3, stdout: expect.stringContaining("Inconclusive") });
  });

  test("refuses a bad seed", async () => {
    expect(await rmc(["simulate", "--seed", "abc"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--seed must be"),
    });
  });
});
