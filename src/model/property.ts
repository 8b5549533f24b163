import { checkOptions, refuseStray } from "../base/options.ts";
import { isPlainObject, show } from "../base/show.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Predicate, Property, PropertyForm } from "./definition.ts";

const OPTIONS = {
  known: ["name", "summary", "explain"],
  synonyms: { title: "name", label: "name", description: "summary", message: "explain", say: "explain" },
  elsewhere: {
    fair: "Fairness belongs to an action.",
    when: "Put a premise into the condition, or use leadsTo(id, premise, goal).",
  },
};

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
): Property {
  const owner = `The property ${show(id)}`;
  const signature = declaredAt(site, `the property ${show(id)}`);
  const { refuse } = signature;
  if (typeof id !== "string" || id === "") throw refuse(`\`${form}\` needs an id first; got ${show(id)}.`);
  if (others.some((other) => other.id === id)) throw refuse(`${owner} is declared twice.`);
  const [predicate, premise] = tests.map((test): Predicate => {
    requireFunction(test, owner, site, isPlainObject(test) ? " Pass the condition itself, as in `(s) => s.done`." : "");
    return { owner, site, test: test as Predicate["test"] };
  });
  checkOptions(options, {
    ...signature,
    ...OPTIONS,
    hint: typeof options === "function" ? insteadOf(form) : undefined,
  });
  refuseStray(stray, signature);
  const { name, summary, explain } = options as Partial<Property>;
  if (explain !== undefined) requireFunction(explain, `\`explain\` of the property ${show(id)}`, site);
  return { id, form, predicate, premise, name, summary, explain };
}

/** What someone who gave one condition too many may have meant. */
function insteadOf(form: PropertyForm): string {
  if (form === "eventually" || form === "alwaysEventually") return "Did you mean leadsTo(id, premise, goal)?";
  return "Join two conditions with && or ||, or give a function that explains a violation as { explain }.";
}
