// Random models over every kind of schema. A recipe is plain data, so worker threads can build the same model.
import fc from "fast-check";
import { family, model, t } from "rmc";

const small = (max) => fc.nat({ max });
const scalar = fc.oneof(
  fc.constant({ kind: "bool" }),
  fc.record({ kind: fc.constant("int"), min: fc.constantFrom(0, -2, 7, 2 ** 40), span: fc.constantFrom(0, 1, 2, 4) }),
  fc.record({ kind: fc.constant("enum"), size: fc.constantFrom(1, 3, 10) }),
);
const wide = fc.record({ kind: fc.constant("int"), min: fc.constant(-5), span: fc.constantFrom(300, 2 ** 31 - 1) });
const { shape } = fc.letrec((tie) => ({
  shape: fc.oneof(
    { maxDepth: 2 },
    scalar,
    wide,
    fc.record({ kind: fc.constant("optional"), of: tie("shape") }),
    fc.record({ kind: fc.constant("struct"), fields: fc.array(tie("shape"), { minLength: 1, maxLength: 3 }) }),
    fc.record({ kind: fc.constantFrom("array", "list", "record"), of: tie("shape"), length: small(3) }),
    fc.record({ kind: fc.constant("set"), of: fc.oneof(scalar, fc.constant({ kind: "int", min: 0, span: 40 })) }),
  ),
}));
const dice = fc.array(small(999), { minLength: 8, maxLength: 8 });

export const recipes = fc.record({
  fields: fc.array(shape, { minLength: 2, maxLength: 5 }),
  starts: fc.array(small(99), { minLength: 1, maxLength: 3 }),
  actions: fc.array(fc.record({ guard: dice, edits: fc.array(dice, { minLength: 1, maxLength: 3 }), each: small(2) }), {
    minLength: 2,
    maxLength: 5,
  }),
  properties: fc.array(
    fc.record({ form: fc.constantFrom("invariant", "reachable", "deadlockFree"), a: dice, b: dice }),
    {
      minLength: 1,
      maxLength: 4,
    },
  ),
});

const range = (length) => Array.from({ length }, (_, index) => index);
const byName = (values) => Object.fromEntries(values.map((value, index) => [`f${index}`, value]));
const partsOf = (of) => (of.kind === "struct" ? of.fields : range(of.length).map(() => of.of));

function schemaOf(of) {
  if (of.kind === "bool") return t.bool;
  if (of.kind === "int") return t.int(of.min, of.min + of.span);
  if (of.kind === "enum") return t.enum(...range(of.size).map((n) => `e"${n}`));
  if (of.kind === "struct") return t.struct(byName(of.fields.map(schemaOf)));
  if (of.kind === "record") return t.record(Object.keys(byName(range(of.length))), schemaOf(of.of));
  return t[of.kind](schemaOf(of.of), of.length);
}

function valueAt(of, n) {
  if (of.kind === "bool") return n % 2 === 1;
  if (of.kind === "int") return of.min + (of.span > 9 ? [0, 17, of.span - 1, of.span][n % 4] : n % (of.span + 1));
  if (of.kind === "enum") return `e"${n % of.size}`;
  if (of.kind === "optional") return n % 3 === 0 ? null : valueAt(of.of, n);
  if (of.kind === "set") return new Set(range(n % 3).map((i) => valueAt(of.of, n + i)));
  const parts = partsOf(of).map((part, i) => valueAt(part, n + i));
  if (of.kind === "list") return parts.slice(0, n % (of.length + 1));
  return of.kind === "array" ? parts : byName(parts);
}

/** A text that is equal for equal values. */
export const keyOf = (value) => JSON.stringify(value, (_, part) => (part instanceof Set ? [...part].sort() : part));
const digest = (value) => [...keyOf(value)].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 0);

/** Follows the dice down to some part of the state. */
function locate(state, root, rolls) {
  let spot = { parent: { state }, key: "state", of: root };
  for (const roll of rolls.slice(0, 1 + (rolls[3] % 3))) {
    const value = spot.parent[spot.key];
    let { of } = spot;
    while (of.kind === "optional") of = of.of;
    const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
    if (keys.length === 0) break;
    spot = { parent: value, key: keys[roll % keys.length], of: partsOf(of)[roll % keys.length] };
  }
  return spot;
}

function read(state, root, rolls) {
  const { parent, key } = locate(state, root, rolls);
  return digest(Array.isArray(parent[key]) && rolls[4] % 2 ? parent[key].length : parent[key]);
}

function edit(state, root, rolls, choice) {
  const { parent, key, of } = locate(state, root, rolls);
  const n = rolls[4] + choice + (rolls[5] % 2 ? read(state, root, rolls.toReversed()) : 0);
  const how = rolls[6] % 8;
  if (of.kind === "set" && how > 1) {
    const member = valueAt(of.of, n);
    if (!parent[key].delete(member)) parent[key].add(member);
  } else if (of.kind === "list" && how > 0) {
    const list = parent[key];
    if (how < 4 && list.length < of.length) list[how === 1 ? "unshift" : "push"](valueAt(of.of, n));
    else if (how === 4) parent[key] = list.filter((item) => digest(item) % 2 === 0);
    else if (how === 5) list.length = Math.min(list.length, n % 2);
    else list[["pop", "shift", "reverse"][n % 3]]();
  } else if (of.kind === "array" && of.length > 1 && how > 3) {
    const array = parent[key];
    if (how < 6) [array[0], array[1]] = [array[1], array[0]];
    else array[n % of.length] = array[0];
  } else {
    parent[key] = valueAt(of, how % 2 ? n : n + digest(parent[key]));
  }
}

/** A recipe as plain functions, for both rmc and the naive checker. */
export function partsFrom({ fields, starts, actions, properties }) {
  const root = { kind: "struct", fields };
  return {
    state: byName(fields.map(schemaOf)),
    init: starts.map((n) => valueAt(root, n)),
    actions: actions.map(({ guard, edits, each }, index) => ({
      name: `a${index}`,
      choices: range(each + 1),
      when: (s, { c }) => guard[7] % 3 === 0 || (read(s, root, guard) + c) % 3 !== 0,
      run(s, { c }) {
        for (const rolls of edits) edit(s, root, rolls, c);
      },
    })),
    properties: properties.map(({ form, a, b }, index) => ({
      id: `p${index}`,
      form,
      test: (s) => (read(s, root, a) % 3 === 0 && read(s, root, b) % 2 === 0) === (form !== "invariant"),
    })),
  };
}

export function familyFrom(recipe) {
  const { state, init, actions, properties } = partsFrom(recipe);
  const build = () => {
    let built = model({ state, init });
    for (const { name, choices, when, run } of actions) built = built.action(name, { each: { c: choices }, when, run });
    for (const { id, form, test } of properties) built = built[form](id, test);
    return built;
  };
  return family({ name: "random", build, source: { url: import.meta.url, export: "familyFrom", args: [recipe] } });
}
