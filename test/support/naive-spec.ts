// An independent checker for the recipes of random-spec.mjs. It has its own sets and bags, and works from definitions.

/** A set, or with `isBag` a bag. */
class Bunch {
  entries = new Map();
  shape;

  constructor(shape, members) {
    this.shape = shape;
    for (const member of members) this.add(member);
  }
  get size() {
    return this.count();
  }
  *[Symbol.iterator]() {
    for (const { member } of this.entries.values()) yield member;
  }
  has(value) {
    return this.entries.has(keyOf(copy(this.shape.of, value)));
  }
  add(value) {
    const member = copy(this.shape.of, value);
    const entry = this.entries.get(keyOf(member));
    if (!entry) this.entries.set(keyOf(member), { member, copies: 1 });
    else if (this.shape.kind === "bag") entry.copies++;
  }
  delete(value) {
    const key = keyOf(copy(this.shape.of, value));
    const entry = this.entries.get(key);
    if (entry && --entry.copies === 0) this.entries.delete(key);
    return entry !== undefined;
  }
  clear() {
    this.entries.clear();
  }
  count(test = (_) => true) {
    return [...this.entries.values()].reduce((sum, { member, copies }) => sum + (test(member) ? copies : 0), 0);
  }
  some(test) {
    return [...this].some(test);
  }
  every(test) {
    return [...this].every(test);
  }
  filter(test) {
    return new Bunch(this.shape, everyCopy(this).filter(test));
  }
  of(tag) {
    return this.filter(({ type }) => type === tag);
  }
}

/** Of an array, a Set, a Bunch, or one of rmc's collections. */
const everyCopy = (members) =>
  [...members].flatMap((member) => new Array(members.count?.((other) => other === member) ?? 1).fill(member));

const mapValues = (object, to) => Object.fromEntries(Object.entries(object).map(([key, part]) => [key, to(part, key)]));
const compile = (code) => new Function(`"use strict"; return ${code}`)();
const product = (lists) => lists.reduce((rows, list) => rows.flatMap((row) => list.map((x) => [...row, x])), [[]]);

function copy(shape, value) {
  if (typeof value !== "object" || value === null) return value;
  if (shape.kind === "optional") return copy(shape.of, value);
  if (shape.kind === "set" || shape.kind === "bag") return new Bunch(shape, everyCopy(value));
  const part = (inner, key) => copy(shape.of ?? (shape.fields ?? shape.cases[value.type])[key], inner);
  return Array.isArray(value) ? value.map(part) : mapValues(value, part);
}

/** A text that is equal for equal values, ours or rmc's, once some strings are renamed. */
export function keyOf(value, names = {}) {
  if (typeof value !== "object" || value === null) return String(names[value] ?? value);
  const inner = (part) => keyOf(part, names);
  if (Array.isArray(value)) return `[${value.map(inner)}]`;
  if (Symbol.iterator in value) return `<${everyCopy(value).map(inner).sort()}>`;
  const fields = Object.entries(value).map(([name, part]) => `${inner(name)}:${inner(part)}`);
  return `{${fields.sort()}}`;
}

function valuesOf(shape) {
  const objects = (fields) => {
    const rows = product(Object.values(fields).map(valuesOf));
    return rows.map((row) => Object.fromEntries(Object.keys(fields).map((name, at) => [name, row[at]])));
  };
  if (shape.values) return shape.values;
  if (shape.kind === "bool") return [false, true];
  if (shape.kind === "int") return Array.from({ length: shape.max + 1 }, (_, number) => number);
  if (shape.kind === "optional") return [null, ...valuesOf(shape.of)];
  if (shape.kind === "list" && shape.max === 1) return [[], ...valuesOf(shape.of).map((item) => [item])];
  if (shape.kind === "struct") return objects(shape.fields);
  if (shape.kind === "tuple") return product(shape.fields.map(valuesOf));
  if (shape.kind === "record") return objects(Object.fromEntries(shape.keys.values.map((key) => [key, shape.of])));
  if (shape.kind === "union") {
    return Object.entries(shape.cases).flatMap(([type, fields]) => objects(fields).map((rest) => ({ type, ...rest })));
  }
  return product(valuesOf(shape.of).map((member) => [[], [member]])).map((row) => new Bunch(shape, row.flat()));
}

/** Each binding has its `args`, and an `id` that tells equal objects in a list apart. */
function bindingsOf(each, state) {
  let bindings = [{ args: {}, id: "" }];
  for (const [name, source] of Object.entries<(state, args) => Iterable<unknown>>(each)) {
    bindings = bindings.flatMap(({ args, id }) => {
      const values = [...new Set(source(state, args))];
      const keys = values.map((value) => keyOf(value));
      return values.map((value, at) => ({
        args: { ...args, [name]: value },
        id: `${id} ${keys[at]}#${keys.slice(0, at).filter((key) => key === keys[at]).length}`,
      }));
    });
  }
  return bindings;
}

const sourcesOf = (each = {}) =>
  mapValues(each, (given) => (typeof given === "string" ? compile(given) : () => valuesOf(given)));

function machineOf({ state: shape, init, actions, groups = [] }) {
  const nodeOf = (value) => ({ state: copy(shape, value), key: keyOf(copy(shape, value)) });
  const compiled = actions.map((of) => ({
    ...of,
    each: sourcesOf(of.each),
    when: compile(of.when),
    run: compile(of.run),
  }));
  const stepsFrom = (state) =>
    compiled.flatMap(({ name, each, when, run, fair }) =>
      bindingsOf(each, state).flatMap(({ args, id }, at) => {
        if (!when(state, args)) return [];
        const draft = copy(shape, state);
        run(draft, bindingsOf(each, draft)[at].args);
        const duties = groups.flatMap(({ kind, actions, per }, group) =>
          actions.includes(name) ? [`${kind} ${group} ${per.map((argument) => keyOf(args[argument]))}`] : [],
        );
        return [{ action: name, args, to: nodeOf(draft), duties: fair ? [...duties, `${fair} ${name}${id}`] : duties }];
      }),
    );
  return { nodeOf, initial: [...compile(init)()].map(nodeOf), stepsFrom };
}

/** The graph of a recipe, in breadth-first order, with the nodes just outside its constraints. Nothing if too large. */
export function graphOf(recipe, mostSteps) {
  const { initial, stepsFrom } = machineOf(recipe);
  const constraints = recipe.constraints.map(compile);
  const nodes = new Map();
  const meet = ({ key, state }, depth) => {
    if (!nodes.has(key)) nodes.set(key, { key, state, depth, isInside: constraints.every((test) => test(state)) });
    return nodes.get(key);
  };
  for (const node of initial) meet(node, 0);
  let steps = 0;
  for (const from of nodes.values()) {
    from.steps = from.isInside
      ? stepsFrom(from.state).map((step) => ({ ...step, from, to: meet(step.to, from.depth + 1) }))
      : [];
    from.moves = from.steps.filter(({ to }) => to !== from);
    steps += from.steps.length;
    if (steps > mostSteps) return undefined;
  }
  const all = [...nodes.values()];
  return { all, inside: all.filter(({ isInside }) => isInside) };
}

const permutations = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((first) => permutations(items.filter((item) => item !== first)).map((rest) => [first, ...rest]));

/** The figures of a report, with one state for all the renamings of `sorts`. */
export function countsOf(nodes, sorts) {
  const names = sorts.flatMap(({ values }) => values);
  const renamings = product(sorts.map(({ values }) => permutations(values))).map((row) =>
    Object.fromEntries(row.flat().map((name, at) => [names[at], name])),
  );
  const seen = new Set();
  const counts = { states: 0, transitions: 0, depth: 0 };
  for (const { key, state, steps, depth } of nodes) {
    if (seen.has(key)) continue;
    for (const renaming of renamings) seen.add(keyOf(state, renaming));
    Object.assign(counts, { states: counts.states + 1, transitions: counts.transitions + steps.length, depth });
  }
  return counts;
}

/** For each node that can be reached from `starts` without leaving `region`, the least steps. */
function distances(starts, region) {
  const found = new Map();
  for (let level = [], depth = 0; level.length > 0 || starts.some(([, at]) => at >= depth); depth++) {
    const next = [
      ...level.flatMap(({ moves }) => moves.map(({ to }) => to)),
      ...starts.flatMap(([node, at]) => (at === depth ? [node] : [])),
    ];
    level = [...new Set(next)].filter((node) => region.has(node) && !found.has(node));
    for (const node of level) found.set(node, depth);
  }
  return found;
}

const enables = (node, duty) => node.moves.some(({ duties }) => duties.includes(duty));

/** The duties that a run neglects if it goes through these nodes and moves for ever. */
function neglected(nodes, moves) {
  const taken = new Set(moves.flatMap(({ duties }) => duties));
  const enabled = new Set<string>(nodes.flatMap((node) => node.moves.flatMap(({ duties }) => duties)));
  return [...enabled].filter(
    (duty) => !taken.has(duty) && (duty.startsWith("strong") || nodes.every((node) => enables(node, duty))),
  );
}

/** The largest groups of these nodes in which a fair run can stay, meeting all of the group again and again. */
function fairGroups(nodes) {
  const region = new Set(nodes);
  const reach = new Map<unknown, Map<unknown, number>>(nodes.map((node) => [node, distances([[node, 0]], region)]));
  return nodes.flatMap((node) => {
    const group = nodes.filter((other) => reach.get(node).has(other) && reach.get(other).has(node));
    if (group[0] !== node) return [];
    const owed = neglected(
      group,
      group.flatMap(({ moves }) => moves.filter(({ to }) => group.includes(to))),
    );
    return owed.length === 0 ? [group] : fairGroups(group.filter((each) => !owed.some((duty) => enables(each, duty))));
  });
}

/** Each judge gives the `length` of the shortest run that settles a case, or of its stem, and says which runs do. */
function judgeSafety({ all }, isNode, isMove = (_) => false) {
  const depths = all.flatMap((node) => [
    isNode(node) ? node.depth : Infinity,
    node.moves.some(isMove) ? node.depth + 1 : Infinity,
  ]);
  const settles = (nodes, steps) =>
    isNode(nodes.at(-1)) || steps.at(-1)?.some((step) => step.to !== step.from && isMove(step));
  return { length: Math.min(...depths), settles };
}

function judgeLiveness({ inside }, form, isGoal, isPremise) {
  const region = form === "eventuallyAlways" ? inside : inside.filter((node) => !isGoal(node));
  const isStart = { eventually: ({ depth }) => depth === 0, leadsTo: isPremise }[form] ?? (() => true);
  const reached = distances(
    region.filter(isStart).map((node) => [node, node.depth]),
    new Set(region),
  );
  const groups = fairGroups([...reached.keys()]).filter((group) => !group.every(isGoal));
  const settles = (nodes, steps, loop) => {
    const cycle = nodes.slice(loop);
    const moves = steps.slice(loop).flat();
    const isFair =
      neglected(
        cycle,
        moves.filter(({ from, to }) => from !== to),
      ).length === 0;
    const since = nodes.findLastIndex(isGoal) + 1;
    const breaks = {
      eventually: since === 0,
      alwaysEventually: since <= loop,
      eventuallyAlways: !cycle.every(isGoal),
      leadsTo: since <= loop && nodes.slice(since).some(isPremise),
    };
    return cycle[0] === cycle.at(-1) && cycle[0].isInside && isFair && breaks[form];
  };
  // The premise may first be met in the loop.
  const stems = groups.flatMap((group) => group.map((node) => (group.some(isStart) ? node.depth : reached.get(node))));
  return { length: Math.min(...stems), settles };
}

function judge(graph, { form, other }, tests, args) {
  const [first, last] = [tests[0], tests.at(-1)].map((test) => (node) => test(node.state, args));
  if (form === "invariant") return judgeSafety(graph, (node) => !last(node));
  if (form === "reachable") return judgeSafety(graph, (node) => node.isInside && last(node));
  if (form === "deadlockFree") return judgeSafety(graph, (node) => node.isInside && !node.steps[0] && !last(node));
  if (form === "stepInvariant") {
    return judgeSafety(
      graph,
      () => false,
      (step) => !tests[0](step.from.state, step.to.state, step, args),
    );
  }
  if (form !== "refines") return judgeLiveness(graph, form, last, first);
  const { nodeOf, initial, stepsFrom } = machineOf(other);
  const images = new Map<unknown, { key: string; state: unknown }>(graph.all.map((node) => [node, nodeOf(last(node))]));
  const allowed = new Map();
  const allowedAfter = ({ key, state }) =>
    allowed.get(key) ?? allowed.set(key, [key, ...stepsFrom(state).map(({ to }) => to.key)]).get(key);
  return judgeSafety(
    graph,
    (node) => node.depth === 0 && !initial.some(({ key }) => key === images.get(node).key),
    ({ from, to }) => !allowedAfter(images.get(from)).includes(images.get(to).key),
  );
}

/** A property's verdict, and a judgement for each choice of its `args`. */
export function verdictOf(graph, property) {
  const tests = property.tests.map(compile);
  const cases = bindingsOf(sourcesOf(property.each), {}).map(({ args }) => ({
    args,
    ...judge(graph, property, tests, args),
  }));
  const holds = cases.every(({ length }) => length < Infinity === (property.form === "reachable"));
  return { verdict: holds ? "holds" : "violated", cases };
}

/** The nodes of a trace, and for each step those of the graph that it may be. Nothing if it is not a run. */
export function follow({ all }, { initial, steps }) {
  const nodes = [all.find(({ key, depth }) => depth === 0 && key === keyOf(initial))];
  const taken = [];
  for (const { action, args, state } of steps) {
    const fits = (step) => step.action === action && keyOf(step.args) === keyOf(args) && step.to.key === keyOf(state);
    taken.push(nodes.at(-1)?.steps.filter(fits));
    nodes.push(taken.at(-1)?.[0]?.to);
  }
  return nodes.at(-1) && { nodes, steps: taken };
}
