// Code whose result depends on something that a state does not hold, and sound code that looks like it.
import { randomInt } from "node:crypto";
import { produce } from "immer";
import { memoize, sample } from "lodash-es";
import { describe, expect, test } from "vitest";
import { checkSync, model, simulate, t } from "../../../src/entries/index.ts";

const errorOf = (run) => {
  try {
    run();
  } catch (error) {
    return error;
  }
  throw new Error("It did not throw.");
};

const JOB = { id: 1, tries: 0 };
const IDLE = { busy: false };
const job = t.struct({ id: t.int(1, 2), tries: t.int(0, 2) });

/** A clock runs first, so that the code under test is met at the start, or only when the cache has taken over. */
describe.each([0, 1200])("at step %i", (late) => {
  const base = model({
    state: {
      clock: t.int(0, 1200),
      tags: t.set(t.enum("a", "b", "c")),
      others: t.set(t.enum("a", "b", "c")),
      queue: t.list(job, 2),
      held: t.optional(job),
      phase: t.struct({ busy: t.bool }),
      n: t.int(0, 3),
    },
    init: { clock: 0, tags: new Set(), others: new Set(), queue: [], held: null, phase: IDLE, n: 0 },
  }).action("tick", { when: (s) => s.clock < late, run: (s) => s.clock++ });
  const step = (built, name, run, when = () => true, each = {}) =>
    built.action(name, { each, when: (s, args) => s.clock === late && when(s, args), run });
  const tagged = step(base, "tag", (s) => Object.assign(s, { tags: new Set("cab"), others: new Set("abc") }));
  const queued = step(
    base,
    "queue",
    (s) => void s.queue.push({ id: 1, tries: 0 }),
    (s) => s.queue.length < 2,
  );
  const holding = step(
    queued,
    "hold",
    (s) => void Object.assign(s, { held: s.queue[0] }),
    (s) => s.queue.length > 0,
  );

  /** It is refused at a line of this file, with a trace, by both kinds of search. */
  const refuses = (built, code, words) => {
    for (const cache of [true, false]) {
      const error = errorOf(() => checkSync(built, { cache }));
      expect(error.code).toBe(code);
      expect(error.message).toContain(words);
      expect(error.message).toContain("spot-checks.test.ts");
      expect(error.trace.steps.length).toBeGreaterThanOrEqual(late);
    }
  };
  const accepts = (built) => {
    const checked = built.invariant("sane", (s) => s.n >= 0);
    const report = checkSync(checked);
    expect(report.verdict).toBe("holds");
    expect(checkSync(checked, { cache: false })).toEqual(report);
  };

  describe("the order of a set", () => {
    test.each([
      (s) => s.tags.delete([...s.tags][0]),
      (s) => (s.n = [...s.tags][1] === "b" ? 1 : 2),
      (s) => (s.n = [...s.tags].join() === [...s.others].join() ? 1 : 2),
      ...["acb", "bac", "bca", "cab", "cba"].map((order) => (s) => (s.n = [...s.tags].join("") === order ? 1 : 2)),
    ])("is refused in %s", (run) => {
      const built = step(tagged, "pick", run, (s) => s.tags.size === 3);
      refuses(built, "order-dependent", '"pick" depends on the order of');
    });

    test("is refused in a property", () => {
      const built = tagged.invariant("c is not first", (s) => [...s.tags][0] !== "c");
      refuses(built, "order-dependent", "the set tags");
    });

    test.each([
      (s) => s.tags.delete([...s.tags].sort()[0]),
      (s) => (s.n = [...s.tags].filter((tag) => s.others.has(tag)).length),
      (s) => Object.assign(s, { others: new Set([...s.tags].reverse()) }),
    ])("does not matter to %s", (run) => accepts(step(tagged, "use", run)));
  });

  describe("the order of keys", () => {
    const touch = (s) => {
      const { id } = s.held;
      delete s.held.id;
      s.held.id = id;
    };
    const touching = step(holding, "touch", touch, (s) => s.held !== null);
    const headed = (built) => built.invariant("by id", (s) => Object.keys(s.held ?? JOB)[0] === "id");

    test("is refused once an action changes it", () => {
      refuses(headed(touching), "order-dependent", "the keys of held");
    });

    test("does not matter while it stays as declared, nor between copies", () => {
      accepts(headed(holding));
      accepts(touching.invariant("a copy", (s) => !s.held || JSON.stringify(s.held) === JSON.stringify(s.queue[0])));
    });
  });

  describe("the identity of objects", () => {
    test("is refused between two places that an action joined", () => {
      const built = holding.invariant("not held", (s) => !s.queue.includes(s.held));
      refuses(built, "identity-dependent", "queue[] with held");
    });

    test("is refused in an action that also writes to the object", () => {
      const finish = (s) => {
        s.held.tries = 1;
        s.queue = s.queue.filter((other) => other !== s.held);
      };
      const built = step(holding, "finish", finish, (s) => s.held !== null);
      refuses(built, "identity-dependent", '"finish" compares');
    });

    test("is refused between the state and an `each` value", () => {
      const absent = (s, { j }) => s.queue.length < 2 && !s.queue.includes(j);
      const built = step(base, "offer", (s, { j }) => void s.queue.push(j), absent, { j: [JOB] });
      refuses(built, "identity-dependent", "queue[] with an object from outside");
    });

    test("is refused between the state and an object of the initial state", () => {
      const built = base.action("start", { when: (s) => s.phase === IDLE, run: (s) => s.n++ });
      expect(() => checkSync(built)).toThrow(/"start" compares phase with an object from outside/);
      expect(IDLE).toEqual({ busy: false });
    });

    test("does not matter among objects that are never shared", () => {
      const dropLast = (s) => {
        const last = s.queue.at(-1);
        s.queue = s.queue.filter((other) => other !== last);
      };
      accepts(step(holding, "drop", dropLast));
    });

    test("does not matter to a snapshot that is then changed, drained, or given to a memo", () => {
      const isBusy = memoize((phase) => phase.busy);
      const retry = (s) => {
        s.queue[0].tries = 1;
        s.held.tries = 0;
      };
      const work = (s) => {
        s.phase.busy = !s.phase.busy;
        s.n = isBusy(s.phase) ? 1 : 0;
      };
      const retrying = step(holding, "retry", retry, (s) => s.held !== null);
      accepts(step(retrying, "work", work, (s) => isBusy(s.phase) === s.phase.busy));
      const lists = model({ state: { a: t.list(t.bool, 2), b: t.list(t.bool, 2) }, init: { a: [true], b: [] } })
        .action("copy", { when: (s) => s.a.length === 1, run: (s) => void Object.assign(s, { b: s.a }) })
        .action("drain", {
          when: (s) => s.b.length === 1,
          run(s) {
            while (s.a.length > 0) s.b.push(s.a.pop());
          },
        });
      expect(checkSync(lists).states).toBe(3);
    });
  });

  describe("chance", () => {
    const started = Date.now();
    const roll = (draw) =>
      step(
        base,
        "roll",
        (s) => (s.n = draw() ? 2 : 1),
        (s) => s.n === 0,
      );

    test.each([
      [() => Math.random() < 1e-9, "Math.random"],
      [() => Math.floor(Math.random() * 500) === 42, "Math.random"],
      [() => Math.random() < 0.05 && Math.random() > 0.95, "Math.random"],
      [() => new Date().getUTCHours() === 3, "the clock"],
      [() => new Date().getUTCMinutes() === 30, "the clock"],
      [() => process.uptime() > 1e7, "the clock"],
      [() => Date.now() - started > 3_600_000, "the clock"],
      [() => new Date().getFullYear() < 2000, "the clock"],
      [() => performance.now() > 1e10, "the clock"],
      [() => process.hrtime()[0] === 0, "the clock"],
    ])("is refused in %s, however unlikely the other result", (draw, source) => {
      refuses(
        roll(draw),
        "nondeterministic",
        `"roll" gave different results for the same state: it depends on ${source}`,
      );
    });

    test.each([() => sample([true, false]), () => randomInt(2) === 0])(
      "is refused in %s, which is not watched",
      (draw) => {
        expect(() => checkSync(roll(draw))).toThrow(/"roll" gave different results/);
      },
    );

    test("may be read by code whose result ignores it", () => {
      const log = [];
      const waitAndLog = () => {
        for (const end = performance.now() + 0.01; performance.now() < end; );
        log.push(`${new Date().toISOString()} ${Math.random()}`);
        return new Date(0).constructor === Date;
      };
      accepts(roll(waitAndLog).invariant("dates are dates", (s) => s.n !== 1));
    });
  });

  describe("a read of what the schema lacks", () => {
    test.each([
      [(s) => s.clok > 0, 'reads "clok", but the schema has no such field. Did you mean "clock"?'],
      [(s) => s.phase.active === true, 'The fields there are ["busy"]'],
      [(s) => s.queue.size > 0, 'of an array, which has no such member. Did you mean "length"?'],
      [(s) => s.tags[0] === "a", "of a Set, which has no such member."],
      [(s) => s.tags.length > 0, 'of a Set, which has no such member. Did you mean "size"?'],
    ])("is refused in %s", (reads, words) => {
      const built = step(base, "use", (s) => (s.n = reads(s) ? 1 : 2));
      refuses(built, "unknown-field", words);
      expect(() => checkSync(base.invariant("fine", (s) => s.clock < late || !reads(s)))).toThrow(words);
    });

    test.each([
      (s) => (s.n = s.queue[5] ?? s.queue[-1] ?? s.phase[s.held] ?? s.phase.a ?? s.phase.id ?? 1),
      (s) => (s.n = JSON.stringify(s).length % 2),
      (s) => Object.assign(s, { phase: produce(s.phase, (phase) => void Object.assign(phase, { busy: true })) }),
    ])("is no slip in %s", (run) => accepts(step(base, "use", run)));
  });

  test("a misspelt argument is refused, but not one that another action has", () => {
    const send = (s, { fail }) => (s.n = fail ? 2 : 1);
    const built = step(base, "send", send, () => true, { fails: [true] });
    refuses(built, "unknown-argument", 'Did you mean "fails"?');
    accepts(step(built, "retry", send, () => true, { fail: [true] }));
  });

  test("an `each` value that is an instance may fill a cache, but not change a field", () => {
    class Order {
      tries = 0;
      get label() {
        this.text ??= "order";
        return this.text;
      }
    }
    const using = (run) => step(base, "use", run, () => true, { v: [new Order()] });
    accepts(using((s, { v }) => (s.n = v.label.length % 2)));
    refuses(
      using((s, { v }) => (s.n = v.tries = 1)),
      "mutation",
      "changed its `each` value v",
    );
  });

  test.each([
    [new Date(0), (s, { v }) => (s.n = v.setTime(1))],
    [new Uint8Array(1), (s, { v }) => (s.n = v.fill(1)[0])],
    [{ id: 1, tries: 0 }, (s, { v }) => void Object.assign(Object.assign(s, { held: v }).held, { tries: 1 })],
    [[[1]], (s, { v }) => (s.n = v[0].pop() ?? 0)],
    [new Set("a"), (s, { v }) => void Object.assign(s, { tags: v }).tags.add("b")],
  ])("a change to the `each` value %o is refused, and undone", (value, run) => {
    const before = structuredClone(value);
    refuses(
      step(base, "use", run, () => true, { v: [value] }),
      "mutation",
      "changed its `each` value v",
    );
    expect(value).toEqual(before);
  });
});

test("the real Math.random and Date are back after a search, even one that fails", async () => {
  const real = [Math.random, Date, Date.now, performance.now, Date.prototype.constructor];
  const built = model({ state: { n: t.bool }, init: { n: false } }).invariant("lucky", () => Math.random() < 2 / 3);
  expect(() => checkSync(built)).toThrow(/Math\.random/);
  await expect(simulate(built)).rejects.toThrow(/Math\.random/);
  for (const [index, now] of [Math.random, Date, Date.now, performance.now, Date.prototype.constructor].entries()) {
    expect(now).toBe(real[index]);
  }
});
