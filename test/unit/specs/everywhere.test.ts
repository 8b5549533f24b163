// Sets of messages, bags, tuples and the properties of steps, in each tool that takes a model.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { traces } from "../../../src/entries/fast-check.ts";
import { check, checkLog, checkSync, model, Session, simulate, t } from "../../../src/entries/index.ts";
import { renderItf } from "../../../src/formats/itf/write.ts";
import { renderReport } from "../../../src/formats/text/report.ts";
import { itf, replayed, variant } from "../formats/support.ts";
import { edited } from "./fixtures/edited.ts";
import wide from "./fixtures/widening.ts";
import { election, labelsOf, Node, post } from "./support.ts";

const noGrant = election.stepInvariant(
  "no grant",
  (before, after, _, { n }) => after.sent.count((m) => m.to === n) === before.sent.count((m) => m.to === n),
  { each: { n: Node } },
);
const noTwins = post.stepInvariant(
  "last copy",
  (before, after) => after.box.size > before.box.size || [...after.box].length < [...before.box].length,
);
const ASK = '{type: "ask", from: "a", term: 1}';

test("a trace shows the messages that each step added or took", () => {
  const text = renderReport(checkSync(noGrant, { bail: true }), { columns: 200 });
  expect(text).toContain('✗ no grant  for n "a" (2 steps)');
  expect(text).toContain('term.b 0 → 1 · sent + {type: "grant", from: "b", to: "a", term: 1}\n');
  expect(text).toContain("Each state stands for all its renamings of a, b, c.");
  expect(renderReport(checkSync(noTwins, { bail: true })).match(/box [+−] .*/g)).toEqual(
    ["+", "+", "−"].map((sign) => `box ${sign} {to: 0, n: 0}`),
  );
});

test.each([noGrant, noTwins])("a report and its ITF replay", (subject) => {
  const report = checkSync(subject, { bail: true });
  const [property] = report.properties;
  for (const text of [JSON.stringify(report), renderItf({ ...report, property: property.id, trace: property.trace })]) {
    expect(replayed(subject, text)).toMatchObject({ labels: labelsOf(property), broken: [property.id] });
  }
});

test("Quint's tuples, variants and maps as bags replay", () => {
  const Note = t.union({ Text: { value: t.tuple(t.int(1, 2), t.enum("x")) }, Ping: {} });
  const notes = model({
    state: { q: t.list(t.tuple(t.int(1, 2), t.enum("x")), 1), all: t.bag(Note, 2) },
    init: { q: [], all: [] },
  })
    .action("note", {
      each: { who: [1, 2] },
      run(s, { who }) {
        s.q = [[who, "x"]];
        s.all = [{ type: "Text", value: [who, "x"] }, { type: "Ping" }, { type: "Ping" }];
      },
    })
    .invariant("empty", (s) => s.q.length === 0);
  const pair = { "#tup": [2, "x"] };
  const states = [
    { q: [], all: { "#map": [[variant("Ping"), 0]] } },
    {
      q: [pair],
      all: {
        "#map": [
          [variant("Ping"), 2],
          [variant("Text", pair), 1],
        ],
      },
    },
  ];
  expect(replayed(notes, itf(states))).toMatchObject({ labels: ["note(2)"], broken: ["empty"] });
});

test("a log names a message among its arguments", async () => {
  const granting = (term) => [
    { action: "stand", args: { n: "a" } },
    { action: "grant", args: { m: { type: "ask", from: "a", term } } },
  ];
  expect((await checkLog(election, granting(1))).verdict).toBe("holds");
  expect((await checkLog(election, granting(2))).mismatch.line).toBe(2);
});

test("random walks find a bad step, and stay within a constraint", async () => {
  const [property] = (await simulate(noGrant, { seed: 1, walks: 20 })).properties;
  expect([property.verdict, property.trace.steps.at(-1).args.m.from]).toEqual(["violated", property.args.n]);
  const bounded = post
    .constraint((s) => s.box.size < 3)
    .deadlockFree("goes on")
    .invariant("near", (s) => s.box.size <= 3);
  expect((await simulate(bounded, { seed: 1, walks: 20 })).verdict).toBe("inconclusive");
  const isWithin = ({ steps }) =>
    steps.slice(0, -1).every(({ state }) => state.box.size < 3 && state.box.count(() => true) < 3);
  fc.assert(fc.property(traces(bounded), isWithin), { seed: 1, numRuns: 20 });
});

test("a session takes a message, judges a step, and gives a hint", () => {
  const asked = Session.start(noGrant).take("stand(a)");
  expect(asked.hint()).toMatchObject({ verdict: "violated", steps: [`grant(b, ${ASK})`] });
  expect(asked.take(`grant(b, ${ASK})`).properties).toMatchObject([
    { status: "violated", explanation: 'for n "a", it is false of step 2' },
  ]);
});

test("a saved search goes on, also where its states must grow wider, but not with another use of symmetry", async () => {
  const checkpoint = mkdtempSync(join(tmpdir(), "rmc-specs-"));
  onTestFinished(() => rmSync(checkpoint, { recursive: true }));
  for (const maxDepth of [5, 10, 30]) expect((await check(wide, { checkpoint, maxDepth })).states).toBe(maxDepth + 1);
  await expect(check(wide, { checkpoint, symmetry: false })).rejects.toThrow("was saved with symmetry");
  expect(await check(wide, { checkpoint })).toEqual(checkSync(wide));
});

test.each(Object.entries(edited))("a saved search is refused after a change in %s", async (_, build) => {
  const checkpoint = mkdtempSync(join(tmpdir(), "rmc-specs-"));
  onTestFinished(() => rmSync(checkpoint, { recursive: true }));
  await check(build(99), { checkpoint, maxDepth: 60 });
  await expect(check(build(50), { checkpoint })).rejects.toThrow("before the model was edited");
});
