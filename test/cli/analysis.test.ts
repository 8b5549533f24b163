import { contract } from "rmc";
import { expect, test } from "vitest";
import { induct } from "../../src/tools/analysis/induction.ts";
import { rmc } from "../support/cli.ts";

test("the induction gives the same report without the cache", async () => {
  const { stdout } = await rmc(["induct", "--preset", "tiny", "--no-cache", "--json"]);
  expect(JSON.parse(stdout)).toEqual(induct({ preset: "tiny" }));
});

test("rmc induct says that it is bounded, prints the breaking step, and refuses absurd bounds", async () => {
  expect(await rmc(["induct", "--preset", "tiny"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/8,610.*bounded/s),
  });
  const faulty = await rmc(["induct", "--preset", "tiny", "--fault", "replay-on-crash"]);
  expect(faulty).toMatchObject({ code: 1, stdout: expect.stringContaining("crash(replay)") });
  expect(await rmc(["induct", "--preset", "paper"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("limit"),
  });
});

test("no policy keeps FD and CO without the flag, and exactly one does with it", async () => {
  const { policies } = JSON.parse((await rmc(["fork-intent", "--json"])).stdout);
  expect([false, true].map((flag) => policies.filter((result) => result.flag === flag).length)).toEqual([4, 16]);
  expect(policies.filter(({ report }) => report.verdict === "holds").map(({ policy }) => policy)).toEqual([
    {
      "retry, same value": "inert",
      "retry, other value": "inert",
      "fork, same value": "new branch",
      "fork, other value": "new branch",
    },
  ]);
  const { code, stdout } = await rmc(["fork-intent"]);
  expect([code, stdout.match(/✗/g).length]).toEqual([0, 4]);
});

test("the matrix has a row for no fault and for each one, and names those that isolate a property", async () => {
  const { rows } = JSON.parse((await rmc(["matrix", "--json", "--preset", "tiny"])).stdout);
  expect(rows.map(({ faults }) => faults)).toEqual([[], ...Object.keys(contract.faults).map((fault) => [fault])]);
  expect(rows[0].states).toBe(59);
  const { code, stdout } = await rmc(["matrix"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/replay-on-crash +✗ 3 +✗ 3 +✓ +✓ +✗ 6 +✓ +✓ +✓ +183/);
  expect(stdout).toMatch(
    /PC {2}state-rebuild\n.*EO {2}redeliver-effect\n.*FD {2}fork-ignored\n.*CV {2}invalid-persist\n.*RD {2}regate/,
  );
  const larger = await rmc(["matrix", "--set", "tasks=4", "--format", "markdown"]);
  expect(larger.stdout).toContain("| fault | PC |");
  expect(larger.stdout).not.toContain("RD: regate-on-recovery");
  expect((await rmc(["matrix", "--max-depth", "2"])).code).toBe(3);
});
