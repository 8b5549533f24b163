// Small valid state machines, with the corrections that a workflow file would make to them.

import fc from "fast-check";

const one = fc.constantFrom;
const upTo = (max) => fc.nat({ max });
/** The first value is the usual one, and the one to shrink to. */
const rarely = (odds, usual, ...others) => one(...Array(odds * others.length).fill(usual), ...others);

const errors = one(
  ["States.ALL"],
  ["States.ALL"],
  ["States.ALL"],
  ["States.TaskFailed"],
  ["States.Timeout"],
  ["Boom"],
  ["Lambda.TooManyRequestsException"],
  ["Boom", "States.Timeout"],
);
const list = (item, minLength, maxLength) => fc.array(item, { minLength, maxLength });
const retriers = list(fc.record({ ErrorEquals: errors, MaxAttempts: one(1, 1, 0, 2) }), 1, 2);
const rules = {
  retry: fc.oneof(fc.constant([]), retriers),
  catches: list(fc.record({ ErrorEquals: errors, to: upTo(7), back: rarely(9, false, true) }), 0, 2),
};

const task = fc.record({
  type: fc.constant("Task"),
  ...rules,
  step: one({ effect: "keyed" }, { effect: "plain" }, { effect: "plain" }, { effect: "none" }),
  timeout: rarely(3, false, true),
  token: rarely(3, false, true),
  undoes: upTo(7),
  tombstone: fc.boolean(),
});
const choice = fc.record({
  type: fc.constant("Choice"),
  to: upTo(7),
  back: rarely(2, false, true),
  fallsThrough: rarely(4, true, false),
});
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const pass = fc.constant({ type: "Pass" });

/** The usual states in a row, then a row that only a Catch or a Choice leads to. Its tasks may be undos. */
const scope = (state, length) =>
  fc.record({
    main: list(state, 1, length),
    rescue: list(weighted([6, task], [1, pass], [1, choice]), length > 1 ? 1 : 0, length - 1),
    ending: one("Fail", "Fail", "Succeed", "Rejoin"),
  });
const parallel = (inner) => fc.record({ type: fc.constant("Parallel"), ...rules, scopes: list(inner, 2, 2) });
const map = (inner) =>
  fc.record({
    type: fc.constant("Map"),
    ...rules,
    scopes: list(inner, 1, 1),
    fields: one({}, {}, { MaxConcurrency: 1 }, { ToleratedFailurePercentage: 100 }, { ToleratedFailureCount: 1 }),
  });
const innermost = scope(task, 1);
const inner = scope(weighted([12, task], [3, choice], [1, parallel(innermost)], [1, map(innermost)]), 2);

/** States.ALL may only come last. */
const ordered = (rules) => rules.filter((_, i) => !rules.slice(0, i).some((r) => r.ErrorEquals[0] === "States.ALL"));

function build({ top, express, deadline }) {
  const steps = [];
  let count = 0;

  function buildScope({ main, rescue, ending }) {
    const first = steps.length;
    const plans = [...main, ...rescue, { type: ending === "Rejoin" ? "Pass" : ending }];
    const names = plans.map(({ type }) => `${type}${++count}`);
    const target = (from, { to, back }) => names[back ? to % (from + 1) : from + 1 + (to % (names.length - from - 1))];
    const States = {};
    // Only the states that something leads to are written.
    const reached = new Set([names[0]]);
    const lead = (name) => reached.add(name) && name;
    for (const name of reached) {
      const index = names.indexOf(name);
      const plan = plans[index];
      const onward = () => {
        if (index === names.length - 1) return { Next: lead(names[main.length - 1]) };
        return index === main.length - 1 ? { End: true } : { Next: lead(names[index + 1]) };
      };
      const state = { Type: plan.type };
      States[name] = state;
      if (plan.type === "Fail") state.Error = "Boom";
      else if (plan.type === "Choice") {
        const { Next = `Done${++count}` } = onward();
        if (!names.includes(Next)) States[Next] = { Type: "Succeed" };
        const rule = (Next) => ({ Variable: "$.x", IsPresent: true, Next });
        state.Choices = [rule(lead(target(index, plan))), ...(plan.fallsThrough ? [] : [rule(Next)])];
        if (plan.fallsThrough) state.Default = Next;
      } else if (plan.type !== "Succeed") Object.assign(state, onward());
      if (plan.retry?.length) state.Retry = ordered(plan.retry);
      if (plan.catches?.length) {
        state.Catch = ordered(plan.catches).map((c) => ({ ErrorEquals: c.ErrorEquals, Next: lead(target(index, c)) }));
      }
      if (plan.type === "Parallel") state.Branches = plan.scopes.map(buildScope);
      if (plan.type === "Map") Object.assign(state, plan.fields, { ItemProcessor: buildScope(plan.scopes[0]) });
      if (plan.type !== "Task") continue;
      const undo = index >= main.length && plan.undoes < 6;
      state.Resource = `arn:aws:states:::lambda:invoke${plan.token && !express && !undo ? ".waitForTaskToken" : ""}`;
      if (plan.timeout) state.TimeoutSeconds = 5;
      const undoable = steps.slice(first).filter((step) => step.effect !== "none" && !step.undoes);
      const undoes = undo && plan.step.effect !== "none" && undoable[plan.undoes % undoable.length]?.id;
      steps.push({ id: name, ...plan.step, ...(undoes && { undoes, tombstone: plan.tombstone }) });
    }
    return { StartAt: names[0], States };
  }

  const from = { ...buildScope(top), ...(deadline && { TimeoutSeconds: 60 }) };
  return { from, steps, runtime: { type: express ? "express" : "standard" } };
}

export const machines = fc
  .record({
    top: scope(weighted([8, task], [3, choice], [2, parallel(inner)], [2, map(inner)]), 3),
    express: rarely(9, false, true),
    deadline: rarely(14, false, true),
  })
  .map(build)
  .filter(({ steps }) => steps.length > 0 && steps.length <= 5);
