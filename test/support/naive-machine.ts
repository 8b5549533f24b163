// A plain interpreter of the States Language, written from docs/step-functions.md and sharing no code with
// models/machine. It interleaves every branch and item, counts every retry and landing, and reduces nothing.
// A Map has one item or two, and a loop goes round at most twice.

const TIMEOUT = "States.Timeout";
const TOO_LARGE = "States.DataLimitExceeded";
const REFUSALS = ["Lambda.TooManyRequestsException"];

const matches = (rule, error) =>
  rule.ErrorEquals.includes(error) ||
  (rule.ErrorEquals.includes("States.ALL") && error !== TOO_LARGE) ||
  (rule.ErrorEquals.includes("States.TaskFailed") && error !== TOO_LARGE && error !== TIMEOUT);

const scopesIn = (state) => state.Branches ?? (state.ItemProcessor ? [state.ItemProcessor] : []);
const nextOf = (state) => [state.Next, state.Default, ...(state.Choices ?? []).map(({ Next }) => Next)].filter(Boolean);

/** Every state by name, with the errors that the rules on it and around it name. */
function flatten(scope, around = [], within = [], all = {}) {
  for (const [name, state] of Object.entries(scope.States)) {
    const own = [...(state.Retry ?? []), ...(state.Catch ?? [])].flatMap((rule) => rule.ErrorEquals);
    const named = [...new Set([...around, ...own])].filter((error) => !/^States\.(ALL|TaskFailed|Exceed)/.test(error));
    all[name] = { ...state, named, scope, within };
    for (const inner of scopesIn(state)) flatten(inner, named, [...within, name], all);
  }
  return all;
}

/**
 * Walks every error-free path from a state. It notes in `found` the approvals that each has passed when it comes to a
 * state, and in `loops` the states that each way back goes round.
 */
function walk(scope, name, passed, notes, trail = []) {
  const { found, loops, asks, stopsAt } = notes;
  const back = `${trail.at(-1)}>${name}`;
  if (trail.includes(name) && new Set(trail).size === trail.length)
    loops[back] = [...new Set([...(loops[back] ?? []), ...trail.slice(trail.indexOf(name))])];
  if (trail.indexOf(name) !== trail.lastIndexOf(name) || stopsAt(name)) return [];
  const state = scope.States[name];
  found[name] = [...(found[name] ?? []), passed];
  let ways = [asks(name) ? [...passed, name] : passed];
  for (const inner of scopesIn(state)) {
    const ends = walk(inner, inner.StartAt, passed, notes);
    ways = ways.flatMap((way) => ends.map((end) => [...way, ...end]));
  }
  if (state.End || state.Type === "Succeed") return ways;
  return ways.flatMap((way) => nextOf(state).flatMap((next) => walk(scope, next, way, notes, [...trail, name])));
}

/** The properties that `definition` violates, or undefined if it has more than `limit` states. */
export function naiveViolations(definition, { steps, runtime }, limit = Infinity) {
  const states = flatten(definition);
  const tasks = Object.fromEntries(steps.map((step) => [step.id, step]));
  const asks = (name) => states[name].Resource?.endsWith(".waitForTaskToken");
  const undoneBy = (name) => [tasks[name]?.undoes ?? []].flat();
  const loops = {};
  const survey = (scope, start, stopsAt, found = {}) => {
    walk(scope, start, [], { found, loops, asks, stopsAt });
    return found;
  };
  const reaches = (name, stopsAt) => survey(states[name].scope, states[name].scope.StartAt, stopsAt)[name];
  const paths = survey(definition, definition.StartAt, () => false);
  const handlers = Object.keys(states).filter((name) => !reaches(name, () => false));
  const usual = Object.keys(states).filter((name) => reaches(name, (other) => undoneBy(other).length > 0));
  for (const { scope, Catch = [] } of Object.values(states)) {
    for (const { Next } of Catch) survey(scope, Next, (name) => !handlers.includes(name));
  }
  const violated = new Set();

  // A thread runs the whole machine, a branch or an item. An effect's key names its task, visit and item.
  const spawn = (scope, path, answers) => ({ path, at: scope.StartAt, phase: "ready", ...fresh(), answers });
  const fresh = () => ({ tries: {}, visits: {}, kids: [], unfinished: [] });
  const keyOf = (thread) => `${thread.path}/${thread.at}#${thread.visits[thread.at] ?? 0}`;
  const taskOf = (key) => key.match(/([^/]+)#\d+$/)[1];
  const itemsOf = (key) => key.match(/[^/]+\[\d\]/g) ?? [];
  const sameItem = (a, b) =>
    itemsOf(a).every((x) => itemsOf(b).every((y) => x === y || x.slice(0, -3) !== y.slice(0, -3)));
  const undoes = (undo, key) => undoneBy(taskOf(undo)).includes(taskOf(key)) && sameItem(undo, key);
  const over = (thread) => thread.phase === "done" || thread.phase === "failed";

  function land(world, key) {
    const { id, effect, key: token } = tasks[taskOf(key)];
    if (effect !== "none" && !world.buried.includes(key)) {
      if (world.landed.includes(key) && (effect === "plain" || token === "per-attempt")) violated.add(`EO:${id}`);
      world.landed.push(key);
      if (steps.some((step) => undoneBy(step.id).includes(id))) world.standing.push(key);
    }
    for (const list of ["landed", "standing"]) world[list] = world[list].filter((other) => !undoes(key, other));
    if (tasks[id].tombstone) {
      const inFlight = [...world.late, ...threadsIn(world.root).filter(sending).map(keyOf)];
      world.buried.push(...inFlight.filter((other) => undoes(key, other)));
    }
  }

  const sending = (thread) => thread.phase === "sent";
  const threadsIn = (thread) => [thread, ...thread.kids.flatMap(threadsIn)];

  /** Stops what runs inside `thread`, and takes over the answers that it got. */
  function collect(world, thread) {
    for (const kid of thread.kids) {
      if (sending(kid)) world.late.push(keyOf(kid));
      collect(world, kid);
    }
    const heard = thread.kids.flatMap((kid) => Object.entries(kid.answers));
    const own = heard.filter(([name]) => states[name].within.includes(thread.at));
    for (const [name] of own) thread.answers[name] = own.every(([other, yes]) => other !== name || yes);
    thread.kids = [];
  }

  /** A loop's way back begins a new visit of its states, and each failure of a usual state one of the handlers. */
  function go(thread, next, isMeant = true) {
    const isHandled = !handlers.includes(thread.at) && handlers.includes(next);
    const renewed = isHandled ? handlers : (isMeant && loops[`${thread.at}>${next}`]) || [];
    for (const name of renewed) thread.visits[name] = (thread.visits[name] ?? 0) + 1;
    const phase = thread.visits[next] > (handlers.includes(next) ? 2 : 1) ? "cut" : "ready";
    Object.assign(thread, { at: next, phase, tries: {} });
  }

  function succeed(thread) {
    const { Next } = states[thread.at];
    if (Next) return go(thread, Next);
    if (!usual.includes(thread.at)) thread.unfinished.push(thread.path);
    Object.assign(thread, { at: null, phase: "done", tries: {}, visits: {} });
  }

  function fail(world, thread, error) {
    const { Retry = [], Catch = [], Next } = states[thread.at];
    const retrier = Retry.findIndex((rule) => matches(rule, error));
    if (retrier >= 0 && (thread.tries[retrier] ?? 0) < (Retry[retrier].MaxAttempts ?? 3)) {
      thread.tries[retrier] = (thread.tries[retrier] ?? 0) + 1;
      thread.phase = "ready";
      return;
    }
    if (undoneBy(thread.at).length > 0) world.gaveUp.push(keyOf(thread));
    const catcher = Catch.find((rule) => matches(rule, error));
    if (catcher) go(thread, catcher.Next, catcher.Next === Next);
    else Object.assign(thread, { at: null, phase: "failed", error, tries: {}, visits: {} });
  }

  function begin(thread) {
    const { at, answers } = thread;
    const ways = tasks[at].effect === "none" ? [] : (paths[at] ?? []);
    for (const approval of ways.flat().filter((name) => name !== at)) {
      const always = ways.every((way) => way.includes(approval));
      if (always ? !answers[approval] : answers[approval] === false) violated.add(`APPROVED:${at}`);
    }
    if (asks(at)) answers[at] = false;
    thread.phase = tasks[at].effect === "none" ? "landed" : "sent";
  }

  function runTask(world, thread, pick) {
    const { named, TimeoutSeconds } = states[thread.at];
    const key = keyOf(thread);
    if (thread.phase === "ready") return begin(thread);
    const errors = [...named, "Unnamed", ...(TimeoutSeconds && !named.includes(TIMEOUT) ? [TIMEOUT] : [])];
    const hasLanded = !sending(thread) && tasks[thread.at].effect !== "none";
    const error = pick([undefined, ...errors.filter((name) => !hasLanded || !REFUSALS.includes(name))]);
    if (error === TIMEOUT && sending(thread)) world.late.push(key);
    if (error) return fail(world, thread, error);
    if (sending(thread)) {
      thread.phase = "landed";
      return land(world, key);
    }
    if (asks(thread.at)) thread.answers[thread.at] = true;
    world.gaveUp = world.gaveUp.filter((other) => taskOf(other) !== thread.at || !sameItem(other, key));
    succeed(thread);
  }

  function runScopes(world, thread, pick) {
    const state = states[thread.at];
    if (thread.phase === "ready") {
      const places = state.Branches?.map((_, index) => `(${index})`) ?? pick([["[0]"], ["[0]", "[1]"]]);
      const scope = (index) => state.Branches?.[index] ?? state.ItemProcessor;
      for (const name in thread.answers) if (states[name].within.includes(thread.at)) delete thread.answers[name];
      thread.kids = places.map((place, index) => spawn(scope(index), keyOf(thread) + place, { ...thread.answers }));
      thread.unfinished = thread.unfinished.filter((path) => !path.startsWith(keyOf(thread)));
      if (Object.keys(thread.tries).length > 0)
        world.gaveUp = world.gaveUp.filter((key) => !key.startsWith(keyOf(thread)));
      thread.phase = "inside";
      return;
    }
    const { kids } = thread;
    const failed = kids.filter((kid) => kid.phase === "failed");
    // Items beyond these two may have used up a count.
    const { ToleratedFailureCount: count, ToleratedFailurePercentage: percentage = 0 } = state;
    const tolerated = count && failed.length > 0 ? pick([count, 0]) : (kids.length * percentage) / 100;
    if (failed.length > tolerated) {
      collect(world, thread);
      return fail(world, thread, count || percentage ? "States.ExceedToleratedFailureThreshold" : failed[0].error);
    }
    const busy = kids.filter((kid) => !over(kid));
    if (busy.length > 0) return run(world, state.MaxConcurrency === 1 ? busy[0] : pick(busy), pick);
    thread.unfinished.push(...kids.flatMap((kid) => (kid.phase === "failed" ? [kid.path] : kid.unfinished)));
    collect(world, thread);
    succeed(thread);
  }

  function run(world, thread, pick) {
    const state = states[thread.at];
    if (thread.phase === "cut") return;
    if (state.Type === "Task") return runTask(world, thread, pick);
    if (scopesIn(state).length > 0) return runScopes(world, thread, pick);
    if (state.Type === "Fail") return fail(world, thread, state.Error);
    if (state.Type !== "Choice") return succeed(thread);
    const next = pick([...state.Choices.map(({ Next }) => Next), state.Default]);
    return next ? go(thread, next) : fail(world, thread, "States.NoChoiceMatched");
  }

  function judge({ root, standing, gaveUp }) {
    for (const key of standing) {
      const failed = root.phase === "failed" || root.unfinished.some((path) => key.startsWith(path));
      const blamed = gaveUp.filter((undo) => (failed ? sameItem(undo, key) : undoes(undo, key)));
      for (const undo of blamed) violated.add(`UNDO:${taskOf(undo)}`);
      if (failed && blamed.length === 0) violated.add(`UNDONE:${taskOf(key)}`);
    }
  }

  function step(world, pick) {
    const { root, late } = world;
    const mover = pick(["root", ...late.keys(), ...(definition.TimeoutSeconds && !over(root) ? ["clock"] : [])]);
    if (typeof mover === "number") {
      const [key] = late.splice(mover, 1);
      if (pick([true, false])) land(world, key);
    } else if (mover === "clock") {
      if (sending(root)) late.push(keyOf(root));
      collect(world, root);
      root.phase = "failed";
    } else if (!over(root)) run(world, root, pick);
    else if (world.reruns > 0 && late.length === 0) Object.assign(world, { ...execution(), reruns: 0 });
    if (over(world.root) && late.length === 0) judge(world);
    for (const list of ["landed", "standing", "buried", "gaveUp"]) world[list] = [...new Set(world[list])].sort();
    world.late = late.sort().filter((key, index) => key !== late[index - 2]);
  }

  const execution = () => ({ root: spawn(definition, "", {}), standing: [], buried: [], gaveUp: [] });
  const start = { ...execution(), reruns: runtime.type === "express" ? 1 : 0, late: [], landed: [] };
  const seen = new Set([JSON.stringify(start)]);
  for (const text of seen) {
    if (seen.size > limit) return undefined;
    const scripts = [[]];
    for (const script of scripts) {
      const taken = [];
      const world = JSON.parse(text);
      step(world, (options) => {
        if (taken.length >= script.length) for (let i = 1; i < options.length; i++) scripts.push([...taken, i]);
        taken.push(script[taken.length] ?? 0);
        return options[taken.at(-1)];
      });
      seen.add(JSON.stringify(world));
    }
  }
  return [...violated].sort();
}
