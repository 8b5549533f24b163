// A scenario under each command.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rmc } from "../support/cli.ts";
import { scratch } from "../support/files.ts";

const MODEL = `import { family, scenario } from "rmc";
class Db { paid = false; isPaid() { return this.paid; } mark() { this.paid = true; } }
class Card { keys = []; charge(key) { if (!this.keys.includes(key)) this.keys.push(key); } }
export default family({
  name: "pay",
  params: { copies: 2 },
  faults: { "own-key": "Each copy has a key of its own" },
  build: ({ params, faults }) => scenario({
    services: { db: () => new Db(), card: () => new Card() },
    processes: { handler: { copies: params.copies, async run({ db, card }, { copy }) {
      console.log("running", copy);
      if (await db.isPaid()) return;
      await card.charge(faults["own-key"] ? copy : "order");
      await db.mark();
    } } },
  }).invariant("once", (s) => s.card.keys.length <= 1),
});
`;

function project() {
  const cwd = scratch();
  writeFileSync(join(cwd, "pay.mjs"), MODEL);
  return { cwd, run: (line, input) => rmc(line.split(" "), { cwd, input }) };
}

test("explore tells the story in lanes, with none of the process's logging", async () => {
  const { code, stdout, stderr } = await project().run("explore pay.mjs --fault own-key");
  expect(code).toBe(1);
  expect(stdout).toContain("  2  ●    handler 0  db.isPaid() → false  pay.mjs:12");
  expect(stdout).toContain("  6    ●  handler 1  card.charge(1)  pay.mjs:13");
  expect(stdout).toContain("Bounds: 2 copies of handler");
  expect(stdout + stderr).not.toContain("running");
});

test.each(["json", "itf"])("replay of %s runs each process once, and shows its logging", async (format) => {
  const { cwd, run } = project();
  writeFileSync(join(cwd, "trace.json"), (await run(`explore pay.mjs --fault own-key --format ${format}`)).stdout);
  const { code, stdout } = await run("replay trace.json pay.mjs");
  expect(code).toBe(1);
  expect(stdout.match(/^running \d/gm)).toEqual(["running 0", "running 1"]);
});

test("a trace of code that has changed is refused", async () => {
  const { cwd, run } = project();
  writeFileSync(join(cwd, "trace.json"), (await run("explore pay.mjs --fault own-key --json")).stdout);
  writeFileSync(join(cwd, "pay.mjs"), MODEL.replace("? copy :", '? "order" :'));
  expect(await run("replay trace.json pay.mjs")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Step 3 cannot be taken"),
  });
});

test.each([
  ["matrix pay.mjs", 0, /own-key +✓ +✗ 6/],
  ["sweep pay.mjs --set copies=1..2 --fault own-key", 0, /✗ once +own-key, copies=2 \(6 steps\)/],
  ["simulate pay.mjs --fault own-key --seed 1", 1, /Violated: once/],
  ["explore pay.mjs --fault own-key --format dot", 1, /card.charge\(1\)/],
  ["explore pay.mjs --fault own-key --graph", 1, /start\(handler 1\)", color=/],
  ["ui pay.mjs --export site", 0, /Open site.index.html/],
  ["explore pay.mjs --checkpoint saves", 2, /cannot be saved/],
])("rmc %s", async (line, code, pattern) => {
  const result = await project().run(line);
  expect(result.code).toBe(code);
  expect(result.stdout + result.stderr).toMatch(pattern);
});

test("step takes moves, gives hints, switches faults and saves", async () => {
  const { run } = project();
  const { stdout } = await run("step pay.mjs", "start(handler 0)\nhint\nfault own-key\nhint\nsave\n");
  expect(stdout).toMatch(/No new violation can be reached.*once can break in 5 steps.*Saved 1 step/s);
  expect((await run("replay trace.json pay.mjs")).code).toBe(0);
});
