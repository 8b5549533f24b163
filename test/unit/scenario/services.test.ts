import { check, scenario } from "rmc";
import { describe, expect, test, vi } from "vitest";
import { sleep } from "../../support/scenarios.ts";

interface Card {
  charge(): unknown;
  count(): number;
}

/** Two copies charge, so a service whose state is followed reaches exactly 2. */
const charging = (card: () => Card | Promise<Card>) =>
  scenario({
    services: { card },
    processes: { handler: { copies: 2, run: async (s) => void (await s.card.charge()) } },
  });

const counts = new WeakMap<object, number>();
const COUNT = Symbol("count");
const PRICES = { basic: 1 };

class Native {
  #count = 0;
  charge() {
    this.#count++;
  }
  count() {
    return this.#count;
  }
}

class Compiled {
  constructor() {
    counts.set(this, 0);
  }
  charge() {
    counts.set(this, this.count() + 1);
  }
  count() {
    return counts.get(this) ?? 0;
  }
}

class Arrows {
  total = 0;
  charge = () => this.total++;
  count = () => this.total;
}

class Holder<T> {
  state: T;
  constructor(state: T) {
    this.state = state;
  }
}

/** A service whose own fields are only what `make` gives, and whose class is not made anew each time. */
function holding<T>(make: () => T, charge: (state: T) => unknown, count: (state: T) => number): () => Card {
  class Fake extends Holder<T> {
    charge() {
      return charge(this.state);
    }
    count() {
      return count(this.state);
    }
  }
  return () => new Fake(make());
}

const KINDS: Record<string, () => Card | Promise<Card>> = {
  "an object literal": () =>
    ({
      total: 0,
      charge() {
        this.total++;
      },
      count() {
        return this.total;
      },
    }) as Card & { total: number },
  "a closure": () => {
    let total = 0;
    return { charge: () => total++, count: () => total };
  },
  "a closure behind helpers": () => {
    const totals = [0];
    const [add, read] = [() => totals[0]++, () => totals[0]];
    return { charge: () => add(), count: () => read() };
  },
  "a private field": () => new Native(),
  "a private field compiled to a WeakMap": () => new Compiled(),
  "a private field of a part": holding(
    () => new Native(),
    (part) => part.charge(),
    (part) => part.count(),
  ),
  "arrow functions": () => new Arrows(),
  "a class declared in the factory": () => {
    let total = 0;
    return new (class {
      charge() {
        total++;
      }
      count() {
        return total;
      }
    })();
  },
  "an async factory": async () => sleep(5).then(() => new Native()),
  "two names for one object": holding(
    () => {
      const row = { total: 0 };
      return { list: [row], byId: new Map([["a", row]]) };
    },
    ({ list }) => list[0].total++,
    ({ byId }) => byId.get("a")?.total ?? 0,
  ),
  "a Date": holding(
    () => new Date(0),
    (date) => date.setTime(+date + 1),
    Number,
  ),
  "a Buffer": holding(
    () => Buffer.alloc(1),
    (bytes) => bytes[0]++,
    (bytes) => bytes.readUInt8(),
  ),
  "a getter of a part": holding(
    () => ({
      rows: [0],
      get total() {
        return this.rows.length - 1;
      },
    }),
    ({ rows }) => rows.push(0),
    ({ total }) => total,
  ),
  "a symbol as a key": holding(
    () => ({ [COUNT]: 0 }),
    (state) => state[COUNT]++,
    (state) => state[COUNT],
  ),
  "a field that is not enumerable": holding(
    () => Object.defineProperty({} as { total: number }, "total", { value: 0, writable: true }),
    (state) => state.total++,
    (state) => state.total,
  ),
  "a constant from outside": holding(
    () => ({ prices: PRICES, total: 0 }),
    (state) => (state.total += state.prices.basic),
    (state) => state.total,
  ),
  "fake latency": holding(
    () => [0],
    (state) => sleep(50).then(() => state[0]++),
    (state) => state[0],
  ),
};

test.each(Object.keys(KINDS))("state is followed in %s", async (kind) => {
  const { properties } = await check(
    charging(KINDS[kind])
      .invariant("once", (s) => s.card.count() <= 1)
      .invariant("exact", (s) => s.card.count() <= s.processes.handler.filter((p) => p.status !== "waiting").length)
      .eventually("twice", (s) => s.card.count() === 2),
  );
  expect(properties.map(({ verdict }) => verdict)).toEqual(["holds", "violated", "holds", "holds"]);
});

test.each<[string, () => object, (keys: never, key: string) => unknown, (keys: never) => Iterable<string>]>([
  ["a Map", () => new Map(), (map: Map<string, 1>, key) => map.set(key, 1), (map: Map<string, 1>) => map.keys()],
  ["a Set", () => new Set(), (set: Set<string>, key) => set.add(key), (set) => set],
  ["an object", () => ({}), (object: object, key) => Reflect.set(object, key, 1), Object.keys],
])("%s keeps its order", async (_, make, add, keysOf) => {
  class Keys extends Holder<never> {
    add(key: string) {
      add(this.state, key);
    }
  }
  const model = scenario({
    services: { db: () => new Keys(make() as never) },
    processes: { writer: { copies: 2, run: ({ db }, { copy }) => db.add("ab"[copy]) } },
  })
    .reachable("ab", (s) => [...keysOf(s.db.state)].join("") === "ab")
    .reachable("ba", (s) => [...keysOf(s.db.state)].join("") === "ba");
  expect((await check(model)).verdict).toBe("holds");
});

describe("state outside the service is an error", () => {
  test("a counter", async () => {
    let total = 0;
    const model = charging(() => ({ charge: () => void total++, count: () => 0 }));
    await expect(check(model)).rejects.toThrow(/The service "card" .*(`total`|differently)/);
  });

  test("a cache behind a helper", async () => {
    const seen = new Set<string>();
    const isNew = () => seen.size < seen.add("order").size;
    const model = charging(
      holding(
        () => [0],
        (state) => (state[0] += Number(isNew())),
        (state) => state[0],
      ),
    );
    await expect(check(model)).rejects.toThrow(/The service "card"/);
  });

  test("an array that the factory is handed", async () => {
    const charges: number[] = [];
    const model = charging(
      holding(
        () => charges,
        (list) => list.push(1),
        (list) => list.length,
      ),
    );
    await expect(check(model.invariant("once", () => charges.length <= 1))).rejects.toThrow(/structuredClone/);
  });

  test("a static field", async () => {
    class Static {
      static total = 0;
      charge() {
        Static.total++;
      }
      count() {
        return 0;
      }
    }
    const model = charging(() => new Static()).invariant("once", () => Static.total <= 1);
    await expect(check(model)).rejects.toThrow(/Static\.total/);
  });

  test("a spy", async () => {
    const spy = vi.fn();
    const model = charging(
      holding(
        () => 0,
        () => spy(),
        Number,
      ),
    ).invariant("once", () => spy.mock.calls.length <= 1);
    await expect(check(model)).rejects.toThrow(/spy\.mock/);
  });

  test("one object for every run", async () => {
    const card = new Native();
    await expect(check(charging(() => card))).rejects.toThrow(/made anew each time/);
  });
});

test.each<[string, () => Card, RegExp]>([
  [
    "a promise",
    holding(
      () => Promise.resolve(),
      () => {},
      () => 0,
    ),
    /is a Promise.*use `until`/,
  ],
  [
    "a timer",
    holding(
      () => 0,
      () => void setTimeout(() => {}, 9),
      Number,
    ),
    /left a timer running/,
  ],
  [
    "a wait for ever",
    holding(
      () => 0,
      () => new Promise(() => {}),
      Number,
    ),
    /is waiting for something/,
  ],
])("a service cannot keep %s", async (_, card, message) => {
  await expect(check(charging(card))).rejects.toThrow(message);
});

class Declined extends Error {
  code = "card_declined";
}

class Bank {
  rows: { amount: number }[] = [];
  put(row: { amount: number }, _options?: { signal: AbortSignal }) {
    this.rows.push(row);
    return row;
  }
  decline() {
    throw new Declined("No funds.");
  }
}

test("arguments, replies and errors are copies, with their classes and fields", async () => {
  const model = scenario({
    services: { bank: () => new Bank() },
    processes: {
      client: {
        async run({ bank }) {
          const row = { amount: 1 };
          const reply = bank.put(row);
          row.amount = 2;
          (await reply).amount = 3;
          return bank.decline().catch((error) => error instanceof Declined && `${error.code} ${error.message}`);
        },
      },
    },
  })
    .invariant("untouched", (s) => s.bank.rows.every(({ amount }) => amount === 1))
    .eventually("caught", (s) => s.processes.client[0].result === "card_declined No funds.");
  expect((await check(model)).verdict).toBe("holds");
});

test("a call that is aborted may still land", async () => {
  const model = scenario({
    services: { bank: () => new Bank() },
    processes: {
      client: {
        run: ({ bank }) => bank.put({ amount: 1 }, { signal: AbortSignal.timeout(5000) }).catch((error) => error.name),
      },
    },
  })
    .reachable("given up", (s) => s.processes.client[0].result === "TimeoutError" && s.bank.rows.length === 0)
    .reachable("landed", (s) => s.processes.client[0].result === "TimeoutError" && s.bank.rows.length === 1);
  expect((await check(model)).verdict).toBe("holds");
});
