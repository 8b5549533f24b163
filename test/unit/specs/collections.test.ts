import { cloneDeep, isEqual } from "lodash-es";
import { describe, expect, test } from "vitest";
import { checkSync, model, t } from "../../../src/entries/index.ts";
import { checked, election, Letter, labelsOf, Message, post, refused } from "./support.ts";

const letters = model({ state: { sent: t.set(Letter), flag: t.bool }, init: { sent: [], flag: false } }).action(
  "send",
  {
    each: { m: Letter },
    run: (s, { m }) => void s.sent.add(m),
  },
);

test("a set has a state for each subset, and a bag for each choice of copies", () => {
  expect(checked(letters).states).toBe(2 ** 6);
  expect(checked(post).states).toBe(3 ** 6);
});

test("a schema lists and counts its values, and a selection looks for one by value", () => {
  const [names, numbers] = [t.symmetric("a", "b", "c"), t.int(1, 2)];
  expect([names.size, names.length, numbers.size, numbers.values]).toEqual([3, 3, 2, [1, 2]]);
  const finding = letters.reachable("found", (s) => s.sent.filter((m) => m.n === 1).includes({ to: 2, n: 1 }));
  expect(checkSync(finding, { maxDepth: 1 }).properties[0].verdict).toBe("holds");
});

test("a bag counts copies, and gives each member once", () => {
  const [one, other] = [
    { to: 0, n: 0 },
    { to: 1, n: 1 },
  ];
  const start = model({ state: { box: t.bag(Letter, 3) }, init: { box: [one, other, one] } });
  const { box } = checkSync(start.reachable("start", () => true)).properties[0].trace.initial;
  expect([box.size, box.count(), box.count((m) => m.to === 0), [...box]]).toEqual([3, 3, 2, [one, other]]);
  expect([...box.filter(() => true)]).toEqual([one, other]);
  expect([box.delete({ n: 0, to: 0 }), box.size, box.has(one), box.delete({ to: 2, n: 0 })]).toEqual([
    true,
    2,
    true,
    false,
  ]);
  expect(Object.isFrozen([...box][0])).toBe(true);
});

test.each([
  ["a selection", (box) => box.filter(() => true)],
  ["a selection of a selection", (box) => box.filter(() => true).filter(() => true)],
  ["a structured clone", (box) => structuredClone(box)],
  ["lodash's clone", (box) => cloneDeep(box)],
])("%s of a bag keeps its copies", (_, copy) => {
  const copied = post.action("copy", {
    run: (s) => {
      s.box = copy(s.box);
    },
  });
  expect(
    checked(
      copied.stepInvariant("same", (_, __, { action }) => action !== "copy"),
      { maxDepth: 2 },
    ).verdict,
  ).toBe("inconclusive");
});

test.each([
  ["an array", () => [{ to: 0, n: 0 }]],
  ["a native Set", () => new Set([{ to: 0, n: 0 }])],
  ["a selection from a set", (s) => s.set.filter((m) => m.to === 0)],
  ["a selection from a bag", (s) => s.bag.filter((m) => m.to === 0)],
  ["a set", (s) => s.set],
])("a field that was assigned %s is a real set or bag at once", (_, given) => {
  const first = { to: 0, n: 0 };
  const both = model({
    state: { set: t.set(Letter), bag: t.bag(Letter, 3), counts: t.list(t.int(0, 3), 3) },
    init: { set: [first], bag: [first], counts: [] },
  }).action("assign", {
    when: (s) => s.counts.length === 0,
    run(s) {
      s.bag = given(s);
      s.bag.add({ ...first });
      s.set = s.bag;
      s.counts = [s.bag.size, s.set.size];
      for (const m of s.set) s.set.delete({ ...m });
      s.counts.push(s.set.size);
    },
  });
  const { trace } = checked(both.reachable("assigned", (s) => s.counts.length > 0)).properties[0];
  expect(trace.steps[0].state.counts).toEqual([2, 1, 0]);
});

test("a million possible members cost only those that occur, however late and many they are", () => {
  const Wide = t.tuple(t.int(0, 999), t.int(0, 999));
  const walk = model({
    state: { n: t.int(0, 70), last: t.set(Wide), ids: t.set(t.int(0, 999_999)) },
    init: { n: 0, last: [], ids: [] },
  })
    .action("step", {
      when: (s) => s.n < 70,
      run(s) {
        s.last = [[++s.n, 999]];
        s.ids = new Set([s.n * 3000]);
      },
    })
    .invariant("never the end", (s) => !s.last.some(([n]) => n === 69) || !(s.ids instanceof Set));
  const report = checked(walk);
  expect([report.states, report.properties[0].trace.steps.length]).toEqual([71, 69]);
});

describe("the cache agrees with plain runs on a test that", () => {
  const tally = (seen, m) => seen.push(m) > 2;
  test.each([
    [
      "counts",
      (s) => {
        let n = 0;
        s.sent.some(() => ++n < 0);
        return n < 3;
      },
    ],
    [
      "counts through a helper",
      (s) => {
        const seen = [];
        return !s.sent.some((m) => tally(seen, m));
      },
    ],
    [
      "throws for a member that is not there",
      (s) => s.sent.every((m) => [...s.sent].find((x) => x === m).n >= 0) && s.sent.size < 3,
    ],
    ["is lodash's", (s) => cloneDeep(s.sent).size < 3 && isEqual(s.sent, s.sent)],
    ["calls Set's own methods", (s) => [...Set.prototype.values.call(s.sent)].length < 3],
  ])("%s", (_, isSmall) => {
    const bounded = letters.action("flag", {
      when: isSmall,
      run: (s) => {
        s.flag = true;
      },
    });
    // There are 1 + 6 + 15 sets of fewer than three letters.
    expect(checked(bounded).coverage.flag).toBe(2 * 22);
  });
});

test("an argument from a list is the list's own object, and equal ones are separate", () => {
  const Job = t.struct({ done: t.bool });
  const jobs = model({
    state: { jobs: t.list(Job, 3) },
    init: { jobs: [{ done: false }, { done: false }, { done: false }] },
  })
    .action("do", {
      each: { job: (s) => s.jobs },
      run: (_, { job }) => {
        job.done = true;
      },
    })
    .action("drop", { each: { job: (s) => s.jobs }, run: (s, { job }) => void s.jobs.splice(s.jobs.indexOf(job), 1) });
  expect(checked(jobs).states).toBe(8 + 4 + 2 + 1);
});

test.each([(s) => [...s.list, ...s.set], (s) => [...s.set, ...s.list]])(
  "a member and an equal item of a list are different arguments, in %s",
  (given) => {
    const item = { to: 0, n: 0 };
    const both = model({
      state: { list: t.list(Letter, 1), set: t.set(Letter) },
      init: { list: [item], set: [{ ...item }] },
    });
    const dropping = both.action("drop", {
      each: { given },
      run(s, { given }) {
        if (s.list.includes(given)) s.list.pop();
        else s.set.delete(given);
      },
    });
    expect(checked(dropping).states).toBe(4);
  },
);

test("a frozen argument may hold a part of the state", () => {
  const flags = model({
    state: { all: t.array(t.struct({ on: t.bool }), 2) },
    init: { all: [{ on: false }, { on: false }] },
  });
  const setting = flags.action("set", {
    each: { wrapped: (s) => s.all.map((flag, at) => Object.freeze({ flag, at })) },
    run(_, { wrapped }) {
      wrapped.flag.on = true;
    },
  });
  expect(checked(setting).states).toBe(4);
});

test.each([(node) => structuredClone(node), (node) => ({ inbox: new Set(node.inbox) }), (node) => ({ ...node })])(
  "a set in an object that was assigned still compares by value, after %s",
  (copy) => {
    const nested = model({
      state: { node: t.struct({ inbox: t.set(Letter) }) },
      init: { node: { inbox: [{ to: 0, n: 0 }] } },
    });
    const taking = nested.action("take", {
      run(s) {
        s.node = copy(s.node);
        s.node.inbox.delete({ to: 0, n: 0 });
      },
    });
    expect(checked(taking).states).toBe(2);
  },
);

test("a function in `each` gets the earlier arguments, and may be a generator", () => {
  const pairs = model({ state: { n: t.int(0, 9) }, init: { n: 0 } })
    .action("add", {
      each: {
        most: [2],
        a: function* (s, { most }) {
          if (s.n === 0) yield* [most, 1, 1];
        },
        b: (_, { a }) => [a, a + 4],
      },
      run: (s, { a, b }) => {
        s.n = a + b;
      },
    })
    .reachable("eight", (s) => s.n === 8);
  const report = checked(pairs);
  expect([report.transitions, labelsOf(report.properties[0])]).toEqual([4, ["add(2, 2, 6)"]]);
});

test("a generator may yield one object again and again", () => {
  function* init() {
    for (const state = { n: 0 }; state.n < 3; state.n++) yield state;
  }
  expect(checkSync(model({ state: { n: t.int(0, 5) }, init })).states).toBe(3);
});

describe("a mistake is an error", () => {
  const doing = (run) => election.action("slip", { run });
  test.each([
    [
      (s) => s.sent.add({ type: "ask", from: "a", term: 3 }),
      "out-of-range",
      /"slip" added .* member.term is 3, but must be a whole number from 0 to 2.\n +at .*collections.test/,
    ],
    [(s) => s.sent.add({ type: "asc" }), "out-of-range", /member.type is "asc", but must be one of \["ask", "grant"\]/],
    [(s) => s.sent.has({ type: "ask", from: "a", trem: 1 }), "out-of-range", /looked for .* nearest field is "term"/],
    [(s) => s.sent.delete({ type: "ask", from: "a" }), "out-of-range", /member.term is undefined/],
    [
      (s) => {
        s.sent = [{ type: "ask", from: "d", term: 0 }];
      },
      "out-of-range",
      /added .* member.from is "d"/,
    ],
    [(s) => s.sent.of("ask").clear(), "mutation", /on the result of `filter` or `of`, which is only a copy/],
    [(s) => s.sent.count({ type: "ask" }), "bad-model", /it takes a function/],
    [(s) => s.sent.add({ type: "ask", from: "a", term: 1 }, 2), "bad-model", /more than one argument/],
    [(s) => s.sent.of("grnat"), "unknown-value", /Did you mean "grant"/],
    [(s) => s.sent.some((m) => m.trem > 1), "unknown-field", /reads "trem".*Did you mean "term"/],
    [
      (s) => {
        s.sent.length > 1;
      },
      "unknown-field",
      /Did you mean "size"/,
    ],
    [(s) => s.sent.some((m) => m.term++), "model-threw", /read only/],
  ])("%s", (run, code, message) => refused(doing(run), code, message));

  test("a member that is only out of range is not there", () => {
    const asking = election.invariant("none", (s) => !s.sent.has({ type: "ask", from: "a", term: 3 }));
    expect(checked(asking, { symmetry: false, maxDepth: 2 }).verdict).toBe("inconclusive");
  });

  const FIRST = { to: 0, n: 0 };
  const holding = model({
    state: { sent: t.set(Letter), last: t.optional(Letter) },
    init: { sent: [], last: null },
  }).action("send", {
    each: { m: Letter },
    run: (s, { m }) => void Object.assign(s, { last: { ...m }, sent: [m] }),
  });
  test.each([
    [
      "an argument",
      letters.action("find", { each: { m: Letter }, when: (s, { m }) => s.sent.some((x) => x === m), run() {} }),
    ],
    ["a property's argument", letters.invariant("p", (s, { m }) => ![...s.sent].includes(m), { each: { m: [FIRST] } })],
    ["a part of the state", holding.invariant("p", (s) => !s.sent.some((x) => x === s.last))],
    [
      "a constant",
      model({ state: { sent: t.bag(Letter, 1) }, init: { sent: [FIRST] } }).invariant("p", (s) =>
        s.sent.every((x) => x !== FIRST),
      ),
    ],
  ])("comparing a member by identity with %s", (_, subject) => refused(subject, "identity-dependent", /Use `has`/));

  test("a slip in a test that only a late member meets", () => {
    const late = model({ state: { n: t.int(0, 3000), sent: t.set(Letter) }, init: { n: 0, sent: [] } }).action("up", {
      when: (s) => s.n < 3000,
      run(s) {
        if (++s.n === 2999) s.sent.add(FIRST);
      },
    });
    expect(() => checkSync(late.invariant("p", (s) => !s.sent.some((m) => m.too === 0)))).toThrow('reads "too"');
    const forgetful = (m) => {
      String(m);
    };
    expect(() => checkSync(late.invariant("p", (s) => !s.sent.some(forgetful)))).toThrow("Is a `return` missing?");
  });

  test("a misspelt argument of a property", () => {
    refused(
      letters.invariant("p", (_, { m }) => !m, { each: { n: [1] } }),
      "model-threw",
      /no argument "m"/,
    );
    refused(
      letters.stepInvariant("p", (_, __, { args }) => !args.n),
      "model-threw",
      /no argument "n"/,
    );
  });

  test("a bag past its copies", () => {
    const flood = post.action("flood", { run: (s) => void s.box.add({ to: 0, n: 0 }) });
    refused(flood, "out-of-range", /box holds 3 copies of \{to: 0, n: 0\}, but its t.bag allows 2/);
  });

  test("a misspelt field of an argument", () => {
    const slip = election.action("slip", { each: { m: (s) => s.sent }, when: (_, { m }) => m.trem > 0, run() {} });
    refused(slip, "unknown-field", /reads "trem"/);
  });

  test("the order of a set, and a guard that changes one", () => {
    refused(
      letters.invariant("first", (s) => ([...s.sent][0]?.to ?? 0) < 2 || s.sent.size < 2),
      "order-dependent",
      /set sent/,
    );
    refused(
      letters.invariant("takes", (s) => !s.sent.delete({ to: 0, n: 0 }) || true),
      "mutation",
      /"takes" changed/,
    );
  });

  test.each([
    [
      () => undefined,
      "bad-model",
      /`each` of the action "a", for x, must give an array, a set or a bag, but gave undefined/,
    ],
    [() => [() => 1], "bad-state", /must give plain data/],
    [
      function* () {
        for (;;) yield 1;
      },
      "too-large",
      /limit of 100,000 bindings/,
    ],
  ])("`each` as %s", (x, code, message) => refused(letters.action("a", { each: { x }, run() {} }), code, message));

  test.each([
    [() => t.set(t.set(t.int(0, 39))), /1,099,511,627,776 possible members; the limit is 2\^31/],
    [() => t.bag(Message), /needs the most copies/],
    [() => t.union({ a: t.bool }), /needs an object of fields/],
    [() => t.union({ a: { type: t.bool } }), /cannot have a field "type"/],
    [() => t.tuple([t.bool]), /Each argument of t.tuple needs a schema/],
    [() => t.record(Message, t.bool), /t.record needs an array of keys/],
    [
      () => model({ state: { a: t.symmetric("x", "y"), b: t.symmetric("y", "z") }, init: {} }),
      /Two different t.symmetric/,
    ],
    [() => model({ state: { a: t.bool }, init: () => ({ a: true }) }), /must yield the states/],
    [() => letters.action("a", { each: { n: t.int(0, 2 ** 30) }, run() {} }), /the limit is 100000/],
  ])("%s", (declare, message) => expect(declare).toThrow(message));
});
