// Ways of writing a model that the cache must follow, or else get out of the way of. Calls are counted, and never timed.
import { describe, expect, test } from "vitest";
import { seeded } from "../../../src/base/random.ts";
import { check, checkSync, model, t } from "../../../src/entries/index.ts";
import { renderTimings } from "../../../src/formats/text/timings.ts";
import { effort } from "../../support/effort.ts";

const range = (length) => Array.from({ length }, (_, at) => at);
const EAGER = { tuning: { warmUp: 0, shortcutAfter: 0 } };

async function timed(subject, options = {}) {
  const measured = [];
  const report = await check(subject, { ...options, onTimings: (timings) => measured.push(timings) });
  const [timings] = measured;
  return { report, timings, of: (name) => timings.callbacks.find((callback) => callback.name.includes(name)) };
}

describe("a spread", () => {
  const Pair = t.struct({ x: t.int(0, 2), y: t.int(0, 2), on: t.bool });
  const pair = { x: 0, y: 1, on: false };
  const pairs = model({
    state: { a: Pair, b: Pair, all: t.record(["p", "q"], Pair), n: t.int(0, 2) },
    init: { a: { ...pair }, b: { ...pair }, all: { p: { ...pair }, q: { ...pair } }, n: 0 },
  });
  const helpers = `const sum = (o) => Object.values(o).reduce((a, b) => a + b, 0) % 3;
    const peek = (o) => { const copy = { ...o }; if (copy.x === 1) copy.y = 2; return copy; };`;
  const action = (body) => new Function(`${helpers} return (s) => { ${body} };`)();

  // Each reads or writes through a copy in its own way.
  const STATEMENTS = [
    "s.a = { ...s.a, x: (s.a.x + 1) % 3 };",
    "s.b = { ...s.b, on: !s.a.on };",
    "s.a = { ...s.b, on: true };",
    "s.a = { on: true, ...s.a };",
    "s.a = { ...s.b, ...s.a, y: s.n };",
    "s.b = { ...s.b, x: 1, y: 2, on: false };",
    "s.all = { ...s.all, p: { ...s.all.p, y: (s.all.p.y + 1) % 3 } };",
    "s.all = { ...s.all, q: { ...s.a } };",
    "s.all = { p: { ...s.all.q }, q: { ...s.all.p } };",
    "{ const old = s.a; s.a = { ...s.a, on: false }; old.x = 2; }",
    "{ const old = s.all; s.all = { ...s.all }; old.p.x = 1; }",
    "{ const old = s.b; s.b = { x: 0, y: 0, on: true }; s.b = { ...old, on: false }; }",
    "s.a = { ...s.a, y: (s.a.x = 2) - 1 };",
    "s.b = { ...s.b, y: sum(s.b) };",
    "s.a = { ...peek(s.a) };",
    "s.b = peek(s.b);",
    "s.n = Object.values(s.a).includes(2) ? 1 : 0;",
    "{ const copy = { ...s.b }; s.n = copy.x; }",
    "{ const box = {}; box.it = { ...s.a }; s.n = box.it.y === 1 ? 2 : 0; }",
    "{ s.all = { p: { x: 0, y: 0, on: true }, q: s.all.q }; s.all.p = { ...s.b }; s.n = s.all.p.x === 1 ? 1 : 0; }",
    "{ const next = {}; next.p = { ...s.all.p, on: true }; next.q = s.all.q; if (next.p.y === 2) s.n = 2; s.all = next; }",
    "{ const out = {}; out.a = { ...s.a, on: true }; s.a = out.a; out.a.x = 0; }",
    "{ s.all = { p: null, q: s.all.q }; s.all.p = { ...s.b }; s.n = s.all.p.y === 2 ? 1 : 0; s.b = s.all.p; s.all.p = { x: 0, y: 0, on: true }; }",
    "{ const real = s; { const s = {}; s.a = { ...real.a }; real.n = s.a.x === 2 ? 2 : 0; real.a = s.a; } }",
    "for (const key in s.a) if (s.a[key] === 2) s.n = 2;",
    "s.n = s.a.y;",
    "s.b.y = (s.b.y + 1) % 3;",
  ];

  test.each(STATEMENTS)("is followed in %s", async (statement) => {
    const bodies = [statement, "s.a.x = (s.a.x + 1) % 3;", "s.b.y = s.all.p.y = (s.b.y + 1) % 3;"];
    const built = bodies.reduce((m, text, at) => m.action(`do ${at}`, { run: action(text) }), pairs);
    const { report, of } = await timed(built, { ...EAGER, maxStates: 100 });
    expect(report).toEqual(checkSync(built, { maxStates: 100, cache: false }));
    // After a failed audit, the search would have been done again without the cache.
    expect(of("do 0").ran.off).toBeUndefined();
  });

  test("never changes a result", () => {
    const random = seeded(Number(process.env.SEED ?? 18));
    const body = () =>
      range(1 + random(3))
        .map(() => STATEMENTS[random(STATEMENTS.length)])
        .join(" ");
    for (let run = 0; run < effort(3, 40); run++) {
      const bodies = [STATEMENTS[0], STATEMENTS.at(-1), body(), body(), body()];
      const built = bodies.reduce((m, text, at) => m.action(`do ${at}`, { run: action(text) }), pairs);
      const options = { maxStates: 1500 };
      expect(checkSync(built, { ...options, ...EAGER }), bodies.join("\n")).toEqual(
        checkSync(built, { ...options, cache: false }),
      );
    }
  });

  test("reads only what it uses, however deep it is", async () => {
    const keys = range(7).map((at) => `p${at}`);
    const { report, of } = await timed(
      model({
        state: { at: t.record(keys, t.struct({ n: t.int(0, 3), on: t.bool })) },
        init: { at: Object.fromEntries(keys.map((key) => [key, { n: 0, on: false }])) },
      }).action("step", {
        each: { k: keys },
        when: (s, { k }) => s.at[k].n < 3,
        run(s, { k }) {
          s.at = { ...s.at, [k]: { ...s.at[k], n: s.at[k].n + 1 } };
        },
      }),
    );
    expect(report.states).toBe(4 ** 7);
    expect(of("step").calls).toBeGreaterThanOrEqual(7 * 4 ** 7);
    expect(of("step").ran.learned).toBe(7 * 4);
  });
});

test("a wide state keeps the cache, for sets and for values from the state too", async () => {
  const wide = model({
    state: { pad: t.array(t.int(0, 255), 800), c: t.array(t.int(0, 3), 4), sent: t.set(t.struct({ at: t.int(0, 3) })) },
    init: { pad: range(800).fill(0), c: [0, 0, 0, 0], sent: [] },
  })
    .action("step", { each: { i: range(4) }, when: (s, { i }) => s.c[i] < 3, run: (s, { i }) => void s.c[i]++ })
    .action("send", {
      each: { at: [0, 1] },
      when: (s, { at }) => s.c[at] === 3,
      run: (s, { at }) => void s.sent.add({ at }),
    })
    .action("mark", { each: { m: (s) => s.sent }, run: (s, { m }) => void s.pad.splice(m.at * 799, 1, 255) })
    .action("idle", { each: { i: range(700) }, when: (s, { i }) => s.pad[i + 1] > 0, run: () => {} })
    .invariant("one mark at most", (s) => s.pad[0] + s.pad[799] < 510);
  const { report, of } = await timed(wide);
  // Two counters go on to "sent" and "marked", and two do not.
  expect(report.states).toBe(6 * 6 * 4 * 4);
  expect(report.properties[0].trace.steps).toHaveLength(2 * (3 + 1 + 1));
  expect(of("idle").cached / of("idle").calls).toBeGreaterThan(0.9);
});

test("a cache that answers nothing is set aside, and comes back when it can help", async () => {
  const built = range(30).reduce(
    (m, at) => m.invariant(`p${at}`, (s) => s.late || s.n !== -at - 1),
    model({ state: { n: t.int(0, 30_000), late: t.bool }, init: { n: 0, late: false } })
      .action("up", { when: (s) => s.n < 30_000, run: (s) => void Object.assign(s, { n: s.n + 1, late: s.n >= 5000 }) })
      .invariant("not the end", (s) => s.n < 30_000 || !s.late),
  );
  const { report, timings, of } = await timed(built, { maxDepth: 20_000 });
  expect(report).toMatchObject({ states: 20_001, stoppedBy: "max-depth" });
  expect(of("p7").ran.bypassed).toBeGreaterThan(3000);
  expect(of("p7").cached).toBeGreaterThan(5000);
  expect(renderTimings({ ...timings, callbacks: [of("up")] })).toMatch(
    /action "up" +20,0\d\d +0\.0% +what it reads seldom repeats: n/,
  );
});
