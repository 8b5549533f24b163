// Small models, each of which is hard on the cache in one way. `n` sets its size.
import { family, type Model, model, t } from "rmc";

const range = (length: number): number[] => Array.from({ length }, (_, at) => at);

/** Every guard asks for the size of a large set. */
function setSize(n: number) {
  return model({ state: { up: t.set(t.int(0, n - 1)) }, init: { up: new Set<number>() } })
    .action("raise", {
      each: { i: range(n) },
      when: (s, { i }) => s.up.size < 2 && !s.up.has(i),
      run: (s, { i }) => void s.up.add(i),
    })
    .invariant("ok", (s) => s.up.size <= 2);
}

/** Every property reads the whole state. */
function manyProperties(n: number) {
  let built: Model<{ a: number; b: number }, string> = model({
    state: { a: t.int(0, 199), b: t.int(0, 199) },
    init: { a: 0, b: 0 },
  }).action("turn", {
    each: { wheel: ["a", "b"] as const },
    fair: "weak",
    run(s, { wheel }) {
      s[wheel] = (s[wheel] + 1) % 200;
    },
  });
  for (const i of range(n)) built = built.invariant(`p${i}`, (s) => s.a + s.b !== 1000 + i);
  return built;
}

function counters(n: number, bySpread: boolean) {
  const keys = range(n).map((i) => `p${i}`);
  return model({
    state: { at: t.record(keys, t.int(0, 3)) },
    init: { at: Object.fromEntries(keys.map((k) => [k, 0])) },
  })
    .action("step", {
      each: { k: keys },
      when: (s, { k }) => s.at[k] < 3,
      run(s, { k }) {
        if (bySpread) s.at = { ...s.at, [k]: s.at[k] + 1 };
        else s.at[k]++;
      },
    })
    .invariant("ok", (s) => s.at.p0 <= 3);
}

/** Seven counters beside many bytes that never change, each with an action of its own. */
function wideState(n: number) {
  return model({
    state: { pad: t.array(t.int(0, 255), n), c: t.array(t.int(0, 3), 7) },
    init: { pad: range(n).fill(0), c: range(7).fill(0) },
  })
    .action("step", { each: { i: range(7) }, when: (s, { i }) => s.c[i] < 3, run: (s, { i }) => void s.c[i]++ })
    .action("repair", {
      each: { i: range(n) },
      when: (s, { i }) => s.pad[i] > 0,
      run(s, { i }) {
        s.pad[i] = 0;
      },
    })
    .invariant("ok", (s) => s.c[0] <= 3);
}

const CASES: Readonly<Record<string, (n: number) => unknown>> = {
  "set-size": setSize,
  "many-properties": manyProperties,
  spread: (n) => counters(n, true),
  "in-place": (n) => counters(n, false),
  "wide-state": wideState,
};

export default family({
  name: "cliffs",
  params: { case: "spread", n: 9 },
  build: ({ params }) => CASES[params.case](params.n) as Model<unknown, string>,
});
