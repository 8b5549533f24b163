import { spawnSync } from "node:child_process";
import { checkLog, system } from "rmc";
import { expect, test } from "vitest";
import { bin } from "../../support/cli.ts";
import { project } from "../../support/models.ts";

test("a long log that stays vague is followed in little memory", () => {
  const cwd = project({
    "m.ts": `import { model, t } from "rmc";
      const seats = Array.from({ length: 500 }, (_, seat) => seat);
      export default model({ state: { seat: t.int(0, 499), row: t.array(t.bool, 100) }, init: { seat: 0, row: Array(100).fill(false) } })
        .action("sit", { each: { seat: seats }, run(s, { seat }) { s.seat = seat; } })
        .action("shift", { run(s) { s.seat = (s.seat + 1) % 500; } });`,
    "run.log": `sit\n${"shift\n".repeat(299)}{"action": "shift", "state": {"seat": 307}}`,
  });
  const command = ["--max-old-space-size=120", bin, "replay", "run.log", "m.ts", "--json"];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd, encoding: "utf8", maxBuffer: 2 ** 26 });
  expect(status).toBe(0);
  expect(JSON.parse(stdout).trace.steps[0].args).toEqual({ seat: 7 });
});

test("a few states that fit a line are refused if they are large", async () => {
  const next = ({ n, text }) => Array.from({ length: 100 }, (_, digit) => ["append", { n: n * 100 + digit, text }]);
  const subject = system({ init: { n: 0, text: "x".repeat(200_000) }, next });
  await expect(checkLog(subject, "append\nappend")).rejects.toThrow(/limit of 256.* of states/);
});
