// Random specifications. A recipe is plain data with its functions as source text, so that a worker thread can build
// the same model and a failing one can be read. The code treats symmetric values alike, and ignores the order of sets.
import { family, model, t } from "rmc";

const range = (length) => Array.from({ length }, (_, index) => index);
const mapValues = (object, to) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, to(value)]));
const text = JSON.stringify;

let seed = 0;
let names = 0;
function below(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return Math.floor((seed / 2 ** 32) * limit);
}
const oneIn = (odds) => below(odds) === 0;
const pick = (items) => items[below(items.length)];
const several = (least, most, make) => range(least + below(most - least + 1)).map(make);
/** Calls one of the functions, passing over whatever else is given. */
const either = (...ways) => pick(ways.filter((way) => typeof way === "function"))();

// Shapes

const BOOL = { kind: "bool" };
const SMALL = { kind: "int", max: 2 };
const LARGE = { kind: "int", max: 4999 };
const COLOUR = { kind: "enum", values: ["red", "blue"] };
const isScalar = (of) => ["bool", "int", "enum", "symmetric"].includes(of.kind);
const isFlat = (of) => isScalar(of.kind === "optional" ? of.of : of);
const isCollection = (of) => of.kind === "set" || of.kind === "bag";
const isNative = (of) => of.kind === "set" && isFlat(of.of);
const isSame = (a, b) => text(a) === text(b);

function countOf(of) {
  const product = (parts) => Object.values(parts).reduce((count, part) => count * countOf(part), 1);
  if (isScalar(of)) return of.values?.length ?? (of.max ?? 1) + 1;
  if (of.kind === "union") return Object.values(of.cases).reduce((count, fields) => count + product(fields), 0);
  if (of.fields) return product(of.fields);
  if (of.kind === "record") return countOf(of.of) ** countOf(of.keys);
  return isCollection(of)
    ? ((of.kind === "bag" ? of.max : 1) + 1) ** countOf(of.of)
    : (countOf(of.of) + 1) ** (of.max ?? 1);
}

/** Shapes are often drawn from those `made` before, so that values can move from place to place. */
function shape(depth, sorts, made, kinds = "optional struct tuple union union list record record set set set bag") {
  if (depth === 0) return pick([BOOL, SMALL, SMALL, COLOUR, LARGE, ...sorts, ...sorts, ...sorts]);
  if (made.length > 0 && oneIn(4)) return pick(made);
  const inner = () => shape(below(depth), sorts, made);
  const fields = (least) => Object.fromEntries(several(least, 2, (at) => [`f${at}`, inner()]));
  const kind = pick(kinds.split(" "));
  let of = { kind };
  if (kind === "struct") of.fields = fields(1);
  else if (kind === "tuple") of.fields = [inner(), inner()];
  else if (kind === "union") of.cases = Object.fromEntries(several(2, 3, (at) => [`u${at}`, fields(0)]));
  else of.of = isCollection(of) && !oneIn(3) ? shape(1, sorts, [], "union union struct tuple optional") : inner();
  if (kind === "record") of.keys = pick([COLOUR, ...sorts, ...sorts]);
  if (kind === "list" || kind === "bag") of.max = 2 + below(2);
  if (kind === "optional" && of.of.kind === "optional") of = of.of;
  if (isCollection(of) && countOf(of.of) > 2 ** 31) of.of = SMALL;
  made.push(of);
  return of;
}

/** Pointers and relations, in which nodes can be told apart only by how they are linked. */
function links(sorts) {
  const [from, to] = [pick(sorts), pick(sorts)];
  const byNode = (of) => ({ kind: "record", keys: from, of });
  const pair = { kind: "tuple", fields: [from, to] };
  return pick([
    byNode({ kind: "optional", of: to }),
    byNode({ kind: "set", of: to }),
    byNode({ kind: "record", keys: to, of: BOOL }),
    byNode({ kind: "list", of: to, max: 1 }),
    byNode({ kind: "set", of: pair, max: 1 }),
    { kind: "set", of: pair, max: 3 },
    { kind: "bag", of: pair, max: 3 },
    { kind: "set", of: { kind: "set", of: to } },
  ]);
}

// Code. A place is `{ code, of, guards, isFixed }`, and exists where its guards are true. A scope has the `roots` that
// code may use, and the `each` that collects the arguments which it turns out to need.

const within = (scope, code, of) => ({ ...scope, roots: [...scope.roots, { code, of, isFixed: true }] });
const stateless = (scope) => ({ ...scope, roots: scope.roots.filter(({ of, code }) => isFlat(of) && code !== "s") });
const provided = ({ guards }, code) => (guards.length > 0 ? `if (${guards.join(" && ")}) { ${code} }` : code);

function argument(scope, of) {
  const known = Object.keys(scope.each).filter((name) => isSame(scope.each[name], of));
  if (known.length > 1 || (known.length > 0 && !oneIn(4))) return `a.${pick(known)}`;
  const name = `${of.values?.[0][0] ?? "x"}${Object.keys(scope.each).length}`;
  scope.each[name] = of;
  return `a.${name}`;
}

/** Walks down from a root at random. */
function anyPlace(scope) {
  let at = { guards: [], ...(oneIn(2) ? scope.roots.at(-1) : pick(scope.roots)) };
  while (!isScalar(at.of) && !isCollection(at.of) && (at.of.isState || !oneIn(4))) {
    const { code, of } = at;
    const down = (step, part, ...guards) => ({ ...at, code: code + step, of: part, guards: [...at.guards, ...guards] });
    const tag = of.cases && pick(Object.keys(of.cases));
    const [name, part] = pick(Object.entries(of.fields ?? of.cases?.[tag] ?? {})) ?? [];
    const index = below(2);
    if (of.kind === "optional") at = down("", of.of, `${code} !== null`);
    else if (of.kind === "list") at = down(`[${index}]`, of.of, `${code}.length > ${index}`);
    else if (of.kind === "record") at = down(`[${value(scope, of.keys)}]`, of.of);
    else if (of.kind === "tuple") at = down(`[${name}]`, part);
    else if (name) at = down(`.${name}`, part, ...(tag ? [`${code}.type === "${tag}"`] : []));
    else break;
  }
  return at;
}

let nesting = 0;
function place(scope, fits) {
  for (let tries = 0; tries < 12 && scope.roots.length > 0 && nesting < 2; tries++) {
    const trial = { ...scope, each: { ...scope.each } };
    nesting++;
    const found = anyPlace(trial);
    nesting--;
    if (!fits(found)) continue;
    Object.assign(scope.each, trial.each);
    return found;
  }
}

function value(scope, of) {
  const from = oneIn(2) && place(scope, (at) => isSame(at.of, of));
  if (!from) return literal(scope, of);
  const code = of.max === 2 && of.kind === "int" && oneIn(2) ? `(${from.code} + 1) % 3` : from.code;
  return from.guards.length > 0 ? `(${from.guards.join(" && ")} ? ${code} : ${literal(scope, of)})` : code;
}

function literal(scope, of) {
  const object = (fields, ...first) =>
    `({ ${[...first, ...Object.entries(fields).map(([name, part]) => `${name}: ${value(scope, part)}`)].join(", ")} })`;
  if (of.kind === "symmetric" || (countOf(of) < 5 && scope.mayChoose && Object.keys(scope.each).length < 2 && oneIn(2)))
    return argument(scope, of);
  if (isScalar(of)) return text(pick(of.values ?? (of.max ? [0, 1, of.max] : [false, true])));
  if (of.kind === "optional") return oneIn(3) ? "null" : value(scope, of.of);
  if (of.kind === "struct") return object(of.fields);
  if (of.kind === "tuple") return `[${of.fields.map((part) => value(scope, part)).join(", ")}]`;
  if (of.kind === "union") {
    const tag = pick(Object.keys(of.cases));
    return object(of.cases[tag], `type: "${tag}"`);
  }
  if (of.kind === "record") {
    const key = `k${names++}`;
    return `Object.fromEntries(${text(of.keys.values)}.map((${key}) => [${key}, ${value(within(scope, key, of.keys), of.of)}]))`;
  }
  const items = `[${several(0, Math.min(of.max ?? 2, below(3)), () => value(scope, of.of)).join(", ")}]`;
  return isNative(of) && oneIn(2) ? `new Set(${items})` : items;
}

function lambda(scope, of) {
  const name = `m${names++}`;
  const inner = within(scope, name, of);
  return `(${name}) => ${condition(
    inner,
    place(inner, ({ code }) => code.startsWith(name)),
  )}`;
}

/** Some members of a collection, as a collection of the same shape. */
function selection(scope, { code, of }) {
  if (isNative(of)) return `new Set([...${code}].filter(${lambda(scope, of.of)}))`;
  const some = of.of.cases && oneIn(2) ? `of("${pick(Object.keys(of.of.cases))}")` : `filter(${lambda(scope, of.of)})`;
  return oneIn(5) ? selection(scope, { code: `${code}.${some}`, of }) : `${code}.${some}`;
}

function condition(scope, at = place(scope, ({ of }) => !of.fields && !of.keys)) {
  if (!at || at.of.fields || at.of.keys) return "true";
  const { code, of } = at;
  const compared = (number) => `${number} ${pick(["<", "===", ">="])} ${1 + below(2)}`;
  const some = () => (oneIn(4) ? selection(scope, at) : code);
  const test = either(
    isFlat(of) && (() => `${code} === ${literal(scope, of)}`),
    isFlat(of) && (() => `${code} !== ${value(scope, of)}`),
    of.kind === "int" && (() => compared(code)),
    of.kind === "optional" && (() => `${code} === null`),
    of.kind === "union" && (() => `${code}.type === "${pick(Object.keys(of.cases))}"`),
    of.kind === "list" && (() => compared(`${code}.length`)),
    isCollection(of) && (() => compared(`${some()}.size`)),
    isCollection(of) && (() => `${some()}.has(${value(scope, of.of)})`),
    isCollection(of) && (() => `[...${code}].${pick(["some", "every"])}(${lambda(scope, of.of)})`),
    isCollection(of) && !isNative(of) && (() => `${some()}.${pick(["some", "every"])}(${lambda(scope, of.of)})`),
    isCollection(of) && !isNative(of) && (() => compared(`${some()}.count(${oneIn(4) ? "" : lambda(scope, of.of)})`)),
  );
  return `${pick(["", "!"])}(${[...at.guards, test].join(" && ")})`;
}

/** One that ends with "return;" may have left an array for a set, a frozen member, or one object in two places. */
function statement(scope, isFeeding = false) {
  const isOpen = ({ isFixed, code }) => !isFixed && !/^a\.\w+$/.test(code);
  const at = place(scope, (at) => isOpen(at) && (isCollection(at.of) || !oneIn(3)));
  if (!at) return "";
  const { code, of } = at;
  const isApart = (other) => other.code.split(/[.[]/)[1] !== code.split(/[.[]/)[1];
  const twin = () => place(scope, (other) => isOpen(other) && isSame(other.of, of) && isApart(other));
  const withTwin = (make, other = twin()) => (other ? provided(other, make(other.code)) : "");
  const end = (part) => (isFlat(part) ? "" : " return;");
  const add = () => `if (${code}.size < ${of.max ?? 2}) ${code}.add(${value(scope, of.of)});`;
  const member = `m${names++}`;
  const each = within(stateless(scope), member, of.of);
  if (isFeeding) return provided(at, isCollection(of) ? add() : `${code} = ${literal(scope, of)};${end(of)}`);
  const body = isCollection(of)
    ? either(
        add,
        add,
        add,
        () => `if (!${code}.delete(${value(scope, of.of)})) ${add()}`,
        () => `${code}.delete(${value(scope, of.of)});`,
        () => (oneIn(2) ? `${code}.clear();` : `${code} = ${value(scope, of)}; return;`),
        () => `${code} = ${oneIn(4) ? `[...${selection(scope, at)}]; return` : selection(scope, at)};`,
        () => `for (const ${member} of ${code}) if (${condition(each)}) ${code}.delete(${member});`,
        () => `for (const ${member} of ${selection(scope, at)}) ${code}.delete(${member});`,
        () => withTwin((other) => `${other} = ${oneIn(2) ? code : selection(scope, at)}; ${code} = []; return;`),
        () =>
          withTwin((other) => `for (const ${member} of ${other}) if (!${code}.has(${member})) ${code}.add(${member});`),
        () => withTwin((other) => `[${code}, ${other}] = [${other}, ${code}];`),
      )
    : either(
        () => `${code} = ${value(scope, of)};${end(of)}`,
        () => `${code} = ${literal(scope, of)};${end(of)}`,
        isSame(of, SMALL) && (() => `${code} = (${code} + 1) % 3;`),
        of.kind === "bool" && (() => `${code} = ${condition(scope)};`),
        of.kind === "list" &&
          (() =>
            `if (${code}.length < ${of.max}) ${code}.push(${value(scope, of.of)}); else ${code}.shift();${end(of.of)}`),
        of.kind === "list" && (() => `${code}.${pick(["shift", "pop", "reverse"])}();`),
        !isFlat(of) && (() => withTwin((other) => `[${code}, ${other}] = [${other}, ${code}];`)),
      );
  return provided({ guards: [...at.guards, ...(oneIn(5) ? [condition(scope)] : [])] }, body);
}

/** The first two actions mostly feed the state, so that the others have something to take. */
function action(state, index, prefix) {
  const scope = { roots: [{ code: "s", of: state }], each: {}, mayChoose: true };
  const shapes = {};
  const opening = [];
  for (const argument of several(0, index < 2 ? 0 : 2, (at) => `v${at}`)) {
    const at = place(scope, ({ of }) => isCollection(of) || of.kind === "list");
    if (!at) continue;
    const isList = at.of.kind === "list";
    const values = isList || !oneIn(3) ? at.code : selection(scope, at);
    scope.each[argument] = `(s, a) => ${at.guards.length > 0 ? `${at.guards.join(" && ")} ? ${values} : []` : values}`;
    shapes[argument] = at.of.of;
    scope.roots.push({ code: `a.${argument}`, of: at.of.of, isFixed: at.isFixed || !isList });
    const remove = isList ? `splice(${at.code}.indexOf(a.${argument}), 1)` : `delete(a.${argument})`;
    if (!at.isFixed && opening.length === 0 && oneIn(2)) opening.push(`${at.code}.${remove};`);
  }
  const when = `(s, a) => ${prefix}${index === 0 || oneIn(2) ? "true" : condition(scope)}`;
  // A selection made before the writes must not see them.
  const early = oneIn(3) && place(scope, ({ of, guards }) => isCollection(of) && guards.length === 0);
  if (early) {
    opening.unshift(`const early = ${selection(scope, early)};`);
    scope.roots.push({ code: "early", of: early.of, isFixed: true });
  }
  const run = `(s, a) => { ${[...opening, ...several(1, 3, (at) => statement(scope, index < 2 && at === 0))].join(" ")} }`;
  const fair = pick([undefined, undefined, "weak", "strong"]);
  return { name: `a${index}`, each: scope.each, shapes: { ...scope.each, ...shapes }, when, run, fair };
}

/** A function without an `each`, which loops over the arguments that it needs. */
const forAll = (each, code, method = pick(["some", "every"])) =>
  Object.entries(each).reduce(
    (inner, [name, { values }]) => `${text(values)}.${method}((${name}) => ${inner})`,
    code.replaceAll(/\ba\./g, ""),
  );

function property(state, actions, id, form) {
  const scope = { roots: [{ code: "s", of: state }], each: {} };
  if (oneIn(4)) scope.roots.unshift({ code: argument(scope, COLOUR), of: COLOUR, isFixed: true });
  const both = (join) => several(1, 2, () => condition(scope)).join(join);
  let bodies = several(1, 1, () => both(form === "reachable" ? " && " : " || "));
  if (form === "leadsTo") bodies = [condition(scope), ...bodies];
  if (form === "stepInvariant") {
    const { name, shapes } = pick(actions);
    const args = Object.entries(shapes).map(([key, of]) => ({ code: `step.args.${key}`, of }));
    const before = condition({ ...scope, roots: [{ code: "before", of: state }, ...args] });
    bodies = [`step.action !== "${name}" || ${before} || ${bodies[0]}`];
  }
  const each = Object.keys(scope.each).length > 0 && oneIn(2) ? scope.each : undefined;
  const parameters = form === "stepInvariant" ? "before, s, step, a" : "s, a";
  return {
    id,
    form,
    each,
    tests: bodies.map((body) => `(${parameters}) => ${each ? body : forAll(scope.each, body)}`),
  };
}

/** The other model is this one with fewer actions, or a counter that sums up two conditions. */
function refinement({ state, actions }, init) {
  const common = { id: "refines", form: "refines" };
  if (oneIn(2)) {
    const other = { state, init, actions: actions.filter(() => !oneIn(5)) };
    return { ...common, other, tests: ["(s) => ({ ...s })"] };
  }
  const scope = { roots: [{ code: "s", of: state }], each: {} };
  const terms = [condition(scope), condition(scope)].map((code) => `Number(${forAll(scope.each, code)})`);
  const other = {
    state: { kind: "struct", fields: { n: SMALL } },
    init: "function* () { yield { n: 0 }; yield { n: 1 }; }",
    actions: [{ name: "up", each: {}, when: "() => true", run: "(s) => { s.n = (s.n + 1) % 3; }" }],
  };
  return { ...common, other, tests: [`(s) => ({ n: ${terms.join(" + ")} })`] };
}

const SAFETY = ["invariant", "invariant", "reachable", "deadlockFree", "stepInvariant", "stepInvariant"];
const LIVENESS = ["eventually", "alwaysEventually", "eventuallyAlways", "leadsTo"];

export function recipeFrom(number) {
  [seed, names] = [Math.imul(number, 0x9e3779b1), 0];
  const sorts = pick([[], [], [2], [3], [3], [4], [5], [2, 2], [3, 2]]).map((size, sort) => ({
    kind: "symmetric",
    values: range(size).map((at) => "pq"[sort] + "ABCDE"[at]),
  }));
  const made = [];
  let fields = Object.fromEntries(
    several(2, 3, (at) => [`g${at}`, shape(at === 0 ? 1 + below(3) : below(4), sorts, made)]),
  );
  if (sorts.length > 0 && oneIn(3)) fields = { g0: links(sorts), g1: shape(below(2), sorts, made) };
  if (oneIn(3)) fields.g4 = oneIn(2) ? fields.g0 : structuredClone(fields.g0);
  // A wide model first meets some 60 members, so that the other actions meet the 65th.
  const isWide = oneIn(8);
  const by = pick([COLOUR, ...sorts]);
  const tickets = (of) => ({ kind: pick(["set", "bag"]), of, max: 2 });
  const [wide, ticks, tick] = pick([
    [
      tickets({ kind: "struct", fields: { n: LARGE, by } }),
      Math.ceil((58 + below(8)) / countOf(by)),
      "s.wide.clear(); s.wide.add({ n: s.clock, by: a.by });",
    ],
    [{ kind: "list", of: tickets(LARGE), max: 1 }, 58 + below(8), "s.wide = [[s.clock]];"],
    [
      { kind: "record", keys: by, of: tickets(LARGE) },
      Math.ceil((58 + below(8)) / countOf(by)),
      "for (const key in s.wide) s.wide[key].clear(); s.wide[a.by].add(s.clock);",
    ],
  ]);
  if (isWide) fields.wide = wide;
  const state = { kind: "struct", fields, isState: true };
  const start = { roots: [], each: {} };
  const starts = several(1, 2, () => literal(start, state).replace("({", isWide ? "({ clock: 0," : "({"));
  const initFor = (all) => `function* () { yield* ${forAll(all, `[${starts.join(", ")}]`, "flatMap")}; }`;
  // Initial states need not be symmetric.
  const chosen = oneIn(2) ? start.each : mapValues(start.each, ({ values }) => ({ values: [pick(values)] }));

  const actions = several(3, 6, (at) => action(state, at, isWide ? `s.clock >= ${ticks} && ` : ""));
  const forms = oneIn(3) ? [...LIVENESS, ...LIVENESS, ...SAFETY] : SAFETY;
  const properties = several(3, 5, (at) => property(state, actions, `p${at}`, pick(forms)));
  const groups = several(0, 3, () => {
    const some = [...new Set(several(1, 3, () => pick(actions)))];
    const shared = Object.keys(some[0].each).filter((name) => some.every(({ each }) => name in each));
    return {
      kind: pick(["weak", "strong"]),
      actions: some.map(({ name }) => name),
      per: shared.filter(() => !oneIn(3)),
    };
  });
  const bound = { roots: [{ code: "s", of: state }], each: {} };
  const limits = several(0, pick([0, 1, 2]), () => several(2, 3, () => condition(bound)).join(" || "));
  const constraints = limits.map((code) => `(s) => ${forAll(bound.each, code)}`);
  if (isWide) {
    fields.clock = { kind: "int", max: 99 };
    const run = `(s, a) => { ${tick} s.clock++; }`;
    actions.push({ name: "tick", each: { by }, when: `(s) => s.clock <= ${ticks}`, run, fair: "weak" });
  }
  const recipe = { sorts, state, init: initFor(chosen), actions, groups, constraints, properties };
  if (oneIn(3)) properties.push(refinement(recipe, initFor(start.each)));
  return recipe;
}

// The model

/** Shapes that are one object share one schema, and so its members. */
const schemas = new WeakMap();
const schemaOf = (of) => schemas.get(of) ?? schemas.set(of, newSchema(of)).get(of);

function newSchema(of) {
  const all = (fields) => mapValues(fields, schemaOf);
  if (of.kind === "bool") return t.bool;
  if (of.kind === "int") return t.int(0, of.max);
  if (of.values) return t[of.kind](...of.values);
  if (of.kind === "struct") return t.struct(all(of.fields));
  if (of.kind === "tuple") return t.tuple(...of.fields.map(schemaOf));
  if (of.kind === "union") return t.union(mapValues(of.cases, all));
  if (of.kind === "record") return t.record(schemaOf(of.keys), schemaOf(of.of));
  return of.kind === "list" || of.kind === "bag" ? t[of.kind](schemaOf(of.of), of.max) : t[of.kind](schemaOf(of.of));
}

const compile = (code) => new Function(`"use strict"; return ${code}`)();
const eachOf = (each) => mapValues(each, (given) => (typeof given === "string" ? compile(given) : schemaOf(given)));

function modelFrom({ state, init, actions, groups = [], constraints = [], properties = [] }) {
  let built = model({ state: mapValues(state.fields, schemaOf), init: compile(init) });
  for (const { name, each, when, run, fair } of actions) {
    built = built.action(name, { each: eachOf(each), when: compile(when), run: compile(run), fair });
  }
  for (const { kind, ...group } of groups) built = built.fairness(kind, group);
  for (const code of constraints) built = built.constraint(compile(code));
  for (const { id, form, each, other, tests } of properties) {
    built = built[form](id, ...(other ? [modelFrom(other)] : []), ...tests.map(compile), {
      each: each && eachOf(each),
    });
  }
  return built;
}

export function familyFrom(recipe) {
  const source = { url: import.meta.url, export: "familyFrom", args: [recipe] };
  return family({ name: "random", build: () => modelFrom(recipe), source });
}
