import { inspect } from "node:util";
import { deepEqual } from "fast-equals";
import { produce } from "immer";
import { fromJS } from "immutable";
import { cloneDeep, get, isEqual, isPlainObject } from "lodash-es";
import { match } from "ts-pattern";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { checkSync, family } from "../../../src/entries/index.ts";
import { counter } from "../../support/models.ts";

const familyWith = (more) =>
  family({ name: "shop", params: { items: 2 }, faults: { "drop-order": "Drops it" }, build: () => counter(), ...more });

test.each([
  [
    { build: ({ faults }) => (faults.dropOrder ? counter(1) : counter()) },
    'fault "dropOrder". Did you mean "drop-order"?',
  ],
  [{ build: ({ params: { size = 3 } }) => counter(size) }, 'parameter "size". The parameters are ["items"].'],
  [{ validate: (params) => (params.item > 9 ? "Too many." : undefined) }, 'parameter "item". Did you mean "items"?'],
  [{ build: ({ params }) => counter().invariant("p", (s) => !(s.n > params.most)) }, 'parameter "most"'],
  [{ faults: undefined, build: ({ faults }) => counter(faults.any ? 1 : 2) }, "No fault is declared."],
])("a read of what the family lacks is an error at its line (%#)", (more, words) => {
  expect(() => checkSync(familyWith(more))).toThrow(words);
  expect(() => checkSync(familyWith(more))).toThrow(/at .*strict-reads\.test\.ts:\d+/);
});

test("libraries may probe the parameters, which are plain data to them", async () => {
  const build = vi.fn(() => counter());
  checkSync(familyWith({ build }));
  const [{ params }] = build.mock.lastCall;
  const same = { items: 2 };
  const copies = [
    await params,
    JSON.parse(JSON.stringify(params)),
    structuredClone(params),
    cloneDeep(params),
    fromJS(params).toJS(),
    produce(params, () => {}),
    z.object({ items: z.number(), absent: z.string().optional() }).parse(params),
  ];
  for (const copy of copies) expect(copy).toEqual(same);
  expect([isEqual(params, same), deepEqual(params, same), isPlainObject(params)]).toEqual([true, true, true]);
  expect([get(params, "absent", 5), "absent" in params, `${params}`]).toEqual([5, false, "[object Object]"]);
  expect(
    match(params)
      .with({ absent: 1 }, () => "some")
      .otherwise(() => "none"),
  ).toBe("none");
  expect(inspect(params)).toContain("items: 2");
});
