// A proof about another model is worth nothing. These compare the text that the solver gets with the model's own code.
import { expect, test } from "vitest";
import { contract } from "../../../../models/contract/index.ts";
import { THE_SIX } from "../../../../properties/contract.ts";
import { clausesOf, statesSatisfying } from "../../../../properties/inductive.ts";
import { configure } from "../../../../src/model/configure.ts";
import { claimsFor, refutationOf } from "../../../../src/tools/proof/claims.ts";
import { proveWith } from "../../../../src/tools/proof/prove.ts";
import { cellsOf, forEveryState, NoSuchCell, viewOf } from "../../../support/every-state.ts";
import { arrayOf, evaluate, parseScript } from "../../../support/smt.ts";

const FAULTS = Object.keys(contract.faults);
/** `no-recovery` hides the other recoveries. */
const MOST_FAULTS = FAULTS.filter((fault) => fault !== "no-recovery");
const BOUNDS = [
  { tasks: 3, gate: 2, values: 2, resumes: 2, crashes: 1, strays: 1, parkedCrash: false },
  { tasks: 3, gate: 3, values: 1, resumes: 1, crashes: 2, strays: 2, parkedCrash: true },
];
const LETTERS = [null, "A", "B", "C"];

const claimsWith = (faults) => claimsFor(Object.fromEntries(faults.map((fault) => [fault, true])));
const scriptOf = (claim, edit = (text) => text) => parseScript(edit(refutationOf(claim).text));
const [initial, sufficient] = [0, -1].map((at) => scriptOf(claimsWith([]).at(at)));
const [validParameters, invariant, [, properties]] = sufficient.assertions;

const cellOf = (name, index) => {
  if (index === undefined) return name === "strays.sent" ? "strays" : name;
  return name === "effects" ? `effects.${index}` : name.replace(".", `.${index}.`);
};
const isArray = (name) => /^effects$|\.(?!length|sent)/.test(name);
const numbered = (value) =>
  LETTERS.includes(value) ? LETTERS.indexOf(value) : (initial.constants.get(value) ?? value);

/** The solver's names, for a state whose cells `read` gives. */
function namesFor(params, read) {
  const arrays = {};
  return (name) => {
    if (name in params) return params[name];
    if (!isArray(name)) return numbered(read(cellOf(name)));
    arrays[name] ??= arrayOf((index) => numbered(read(cellOf(name, index))));
    return arrays[name];
  };
}

function encodedWrites(bindings, names) {
  return bindings.flatMap(([name, term]) => {
    const value = evaluate(term, names);
    if (!isArray(name)) return [[cellOf(name), value]];
    if (value.cell !== names(name).cell) throw new Error(`${name} is made from another array.`);
    return [...value.stores].map(([index, stored]) => [cellOf(name, index), stored]);
  });
}

/** A step's writes, or why there is none. `redeliver` leaves the schema from a state with no finished step. */
function outcome(step) {
  try {
    return step() || "not enabled";
  } catch (thrown) {
    if (thrown instanceof NoSuchCell) return `reads ${thrown.message}`;
    throw thrown;
  }
}

/** Throws at the first state from which the encoding and the model step differently. Gives the actions that fired. */
function compareSteps(params, faults, edit) {
  const { shape, actions } = configure(contract, { params, faults }).definition.dynamics;
  const claims = claimsWith(faults).filter(({ step }) => step);
  const rows = actions.flatMap(({ name, choices }) => choices.map(({ decision }) => `${name} ${decision}`));
  expect(claims.map(({ step }) => `${step.action} ${step.decision}`)).toEqual([...new Set(rows)]);

  const fired = new Set();
  for (const claim of claims) {
    const { assertions } = scriptOf(claim, edit);
    const [, , guard, [, [, bindings]]] = assertions;
    expect(assertions).toEqual([validParameters, invariant, guard, ["not", ["let", bindings, invariant]]]);
    const { name, when, run, choices, argumentNames } = actions.find((action) => action.name === claim.step.action);
    // An answer is tried just past each end of its range too. An action with no answer cannot read `v`.
    for (const v of argumentNames.includes("v") ? [0, 1, 2, 3] : [undefined]) {
      const args = choices.find((choice) => choice.decision === claim.step.decision && choice.v === LETTERS[v]);
      forEveryState(shape, (read, cells) => {
        const names = namesFor(v === undefined ? params : { ...params, v }, read);
        const encoded = outcome(() => evaluate(guard, names) && new Map(encodedWrites(bindings, names)));
        const modelled = outcome(() => {
          const writes = new Map();
          if (!args || !when(viewOf(shape, read), args)) return false;
          run(viewOf(shape, read, writes), args);
          return writes;
        });
        const after = (writes, cell) => numbered(writes.has(cell) ? writes.get(cell) : read(cell));
        const bothStep = encoded instanceof Map && modelled instanceof Map;
        const agree = bothStep
          ? [...encoded.keys(), ...modelled.keys()].every((cell) => after(encoded, cell) === after(modelled, cell))
          : encoded === modelled;
        if (!agree) throw new Error(`${name} differs where ${JSON.stringify({ ...args, cells: [...cells] })}`);
        if (bothStep) fired.add(name);
      });
    }
  }
  return { fired: [...fired], declared: actions.map(({ name }) => name) };
}

test.each([[], ...FAULTS.map((fault) => [fault]), MOST_FAULTS].map((faults) => [faults]))(
  "the encoding has exactly the model's steps, from every state of the schema, with %j",
  (faults) => {
    const [{ fired, declared }] = BOUNDS.map((params) => compareSteps(params, faults));
    expect(fired).toEqual(declared);
  },
);

test.each([
  ["a stronger guard", "(>= next 2)", "(>= next 3)"],
  ["a weaker guard", "(not asked)", "true"],
  ["a missing answer", "(<= 1 v values)", "(<= 2 v values)"],
  ["an answer too many", "(<= 1 v values)", "(<= 0 v values)"],
  ["a lost assignment", "(reentered (or reentered (<= next frontier)))", ""],
  ["an assignment too many", "(asked true)", "(asked true) (dead true)"],
  ["a wrong member", "recoveries.length continue", "recoveries.length replay"],
])("that comparison notices %s", (_, from, to) => {
  expect(() => compareSteps(BOUNDS[0], [], (text) => text.replace(from, to))).toThrow("differs where");
});

test.each(BOUNDS)("each clause and property means the same as the model's, in every state of %j", (params) => {
  const faults = ["nondeterministic-recovery"];
  const { dynamics, properties: declared } = configure(contract, { params, faults }).definition;
  const six = THE_SIX.map((id) => declared.find((property) => property.id === id).predicate.test);
  const tests = [...Object.values(clausesOf(params)), ...six];
  const terms = [...invariant.slice(2), ...properties.slice(1)];
  expect([invariant[0], properties[0], terms.length]).toEqual(["and", "and", tests.length]);
  expect(sufficient.assertions).toEqual([validParameters, invariant, ["not", properties]]);
  tests.forEach((holds, index) => {
    forEveryState(dynamics.shape, (read, cells) => {
      if (evaluate(terms[index], namesFor(params, read)) === holds(viewOf(dynamics.shape, read))) return;
      throw new Error(`${holds} differs where ${JSON.stringify([...cells])}`);
    });
  });
});

test("the ranges leave out no state that satisfies the clauses", () => {
  const params = { ...BOUNDS[0], tasks: 2 };
  const isLeftOut = (state) => {
    const cells = new Map(cellsOf(state));
    const read = (cell) => cells.get(cell);
    return !evaluate(invariant[1], namesFor(params, read));
  };
  expect([...statesSatisfying(params)].find(isLeftOut)).toBeUndefined();
});

test.each(BOUNDS)("the initial state is the model's, at %j", (params) => {
  const [, [, [, bindings]]] = initial.assertions;
  expect(initial.assertions).toEqual([validParameters, ["not", ["let", bindings, invariant]]]);
  const encoded = bindings.flatMap(([name, term]) => {
    const value = evaluate(term);
    return isArray(name) ? [1, 2, 3].map((step) => [cellOf(name, step), value.cell(step)]) : [[cellOf(name), value]];
  });
  const modelled = configure(contract, { params }).definition.dynamics.stepper().initial();
  expect(modelled.map((state) => new Map(cellsOf(state).map(([cell, value]) => [cell, numbered(value)])))).toEqual([
    new Map(encoded),
  ]);
});

test("the parameters are those that the model takes, with no upper limit", () => {
  const admits = (params) => evaluate(validParameters, (name) => params[name]);
  const builds = (params) => {
    try {
      return Boolean(configure(contract, { params }));
    } catch {
      return false;
    }
  };
  for (const name of Object.keys(BOUNDS[0]).filter((each) => each !== "parkedCrash")) {
    const tries = [-1, 0, 1, 2, 3, 4].map((value) => ({ ...BOUNDS[0], [name]: value }));
    expect(tries.map(admits)).toEqual(tries.map(builds));
    expect(admits({ ...BOUNDS[0], tasks: 1e9, [name]: 1e9 })).toBe(true);
  }
});

test.each([[[]], [MOST_FAULTS]])("a proof rests on those very texts, with %j", async (faults) => {
  const refuted = [];
  const solve = async ({ text, seeksSolution }) => {
    if (seeksSolution) return { status: "sat", solution: {} };
    refuted.push(text);
    return { status: "unsat" };
  };
  await proveWith(solve, { faults });
  expect(refuted).toEqual(claimsWith(faults).map((claim) => refutationOf(claim).text));
});
