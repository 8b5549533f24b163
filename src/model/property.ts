import { checkOptions, refuseStray } from "../base/options.ts";
import { isPlainObject, show, showArguments } from "../base/show.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Args, Predicate, Property, PropertyForm, StepSeen } from "./definition.ts";
import { argumentsIn } from "./each.ts";
import { strictCopy } from "./strict-reads.ts";

type Test = (...args: unknown[]) => unknown;

/** What a form of property makes of the user's functions. Each of `tests` has its `each` arguments already. */
export type Meaning = (tests: readonly Test[], about: Omit<Predicate, "test">) => Conditions;
type Conditions = Pick<Property, "predicate" | "premise" | "initially" | "explainRun">;

const MAX_CASES = 4096;
const OPTIONS = {
  known: ["name", "summary", "explain", "each"],
  synonyms: {
    ...{ title: "name", label: "name", description: "summary", message: "explain", say: "explain" },
    ...{ forall: "each", forAll: "each", per: "each" },
  },
  elsewhere: {
    fair: "Fairness belongs to an action.",
    when: "Put a premise into the condition, or use leadsTo(id, premise, goal).",
  },
};

const ofStates: Meaning = ([test, premise], about) => ({
  predicate: { ...about, test },
  premise: premise && { ...about, test: premise },
});

export const ofSteps: Meaning = ([test], about) => ({
  predicate: {
    ...about,
    test: (view) => test((view as StepSeen).before, (view as StepSeen).after, (view as StepSeen).step),
  },
});

/**
 * Checks a property as the user wrote it, against those that the model already has. `tests` are its goal and then any
 * premise, and `rest` the arguments after them.
 */
export function defineProperty(
  form: PropertyForm,
  id: string,
  tests: readonly unknown[],
  [options = {}, ...stray]: readonly unknown[],
  others: readonly Property[],
  site: Error,
  meaning = ofStates,
): Property {
  const owner = `The property ${show(id)}`;
  const signature = declaredAt(site, `the property ${show(id)}`);
  const { refuse } = signature;
  if (typeof id !== "string" || id === "") throw refuse(`\`${form}\` needs an id first; got ${show(id)}.`);
  if (others.some((other) => other.id === id)) throw refuse(`${owner} is declared twice.`);
  for (const test of tests) {
    requireFunction(test, owner, site, isPlainObject(test) ? " Pass the condition itself, as in `(s) => s.done`." : "");
  }
  checkOptions(options, {
    ...signature,
    ...OPTIONS,
    hint: typeof options === "function" ? insteadOf(form) : undefined,
  });
  refuseStray(stray, signature);
  const { name, summary, explain, each } = options as Partial<Property> & { each?: unknown };
  if (explain !== undefined) requireFunction(explain, `\`explain\` of the property ${show(id)}`, site);
  const written = tests as Test[];
  const common = { id, form, name, summary, written };
  if (each === undefined) return { ...common, ...meaning(written, { owner, site }), explain };

  const cases = casesIn(each, signature).map((args): Property => {
    const strict = strictCopy(args, "argument");
    const given =
      <R>(test: (...args: unknown[]) => R) =>
      (...values: unknown[]): R =>
        test(...values, strict);
    const about = { owner: `${owner} for ${showArguments(args)}`, site, constants: objectsAmong(Object.values(args)) };
    return { ...common, ...meaning(written.map(given), about), explain: explain && given(explain), args };
  });
  return {
    ...common,
    cases,
    predicate: allOf(
      cases.map(({ predicate }) => predicate),
      { owner, site },
    ),
  };
}

function casesIn(each: unknown, { owner, refuse }: ReturnType<typeof declaredAt>): Args[] {
  const { count, choices, sources } = argumentsIn(each, owner, refuse);
  if (sources.length > 0) {
    throw refuse(
      `\`each\` of ${owner} cannot depend on the state. Give a schema, and test for the value in the condition.`,
    );
  }
  if (count === 0) throw refuse(`\`each\` of ${owner} has no values, so it would check nothing.`);
  if (count > MAX_CASES) throw refuse(`\`each\` of ${owner} has ${count} choices; the limit is ${MAX_CASES}.`);
  return choices();
}

/** Whatever is not `true` is passed on, so that it is refused if it is not `false`. */
function allOf(predicates: readonly Predicate[], about: Pick<Predicate, "owner" | "site">): Predicate {
  const test = (state: unknown): unknown => {
    for (const predicate of predicates) {
      const result = predicate.test(state);
      if (result !== true) return result;
    }
    return true;
  };
  return { ...about, test, constants: objectsAmong(predicates.flatMap(({ constants = [] }) => constants)) };
}

function objectsAmong(values: readonly unknown[]): unknown[] {
  return [...new Set(values)].filter((value) => typeof value === "object");
}

/** What someone who gave one condition too many may have meant. */
function insteadOf(form: PropertyForm): string {
  if (form === "eventually" || form === "alwaysEventually") return "Did you mean leadsTo(id, premise, goal)?";
  return "Join two conditions with && or ||, or give a function that explains a violation as { explain }.";
}
