import { checkOptions } from "../base/options.ts";
import { isPlainObject, show } from "../base/show.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Action, Fairness } from "./definition.ts";
import { type ArgsOf, argumentsIn, MAX_BINDINGS } from "./each.ts";
import { requireFairness } from "./fairness-group.ts";
import type { DeepReadonly } from "./values/types.ts";

/** An action. Its callbacks must be synchronous, and depend on nothing but their arguments and constants. */
export interface ActionSpec<S, E> {
  /**
   * The values of each argument: an array, a schema, or a function of the state and the earlier arguments. Every
   * combination is a binding of its own.
   */
  readonly each?: E;
  /** `weak`: a binding that stays enabled is taken in the end. `strong`: so is one that is enabled again and again. */
  readonly fair?: Fairness;
  /** The guard. Without one, the action is always enabled. */
  readonly when?: (state: DeepReadonly<S>, args: ArgsOf<E>) => boolean;
  /** Changes the draft into the next state. */
  readonly run: (draft: S, args: ArgsOf<E>) => void;
  /** A sentence for this step in a counterexample. */
  readonly say?: (before: DeepReadonly<S>, args: ArgsOf<E>, after: DeepReadonly<S>) => string;
}

const SYNONYMS = {
  ...{ guard: "when", if: "when", cond: "when", condition: "when", enabled: "when", pre: "when", precondition: "when" },
  ...{ effect: "run", do: "run", apply: "run", update: "run", next: "run", body: "run", action: "run" },
  ...{ args: "each", params: "each", for: "each", forEach: "each", choose: "each" },
  ...{ fairness: "fair", label: "say", describe: "say", description: "say", explain: "say" },
};

/** Checks an action as the user wrote it, against the actions that the model already has. */
export function defineAction(name: string, spec: unknown, others: readonly Action[], site: Error): Action {
  const owner = `the action ${show(name)}`;
  const { refuse } = declaredAt(site, owner);
  if (typeof name !== "string" || name === "") throw refuse(`An action needs a name first; got ${show(name)}.`);
  if (others.some((other) => other.name === name)) throw refuse(`The model declares ${owner} twice.`);
  if (!isPlainObject(spec)) throw refuse(`Expected { when, run } for ${owner}; got ${show(spec)}.`);
  checkOptions(spec, { owner, refuse, known: ["each", "fair", "when", "run", "say"], synonyms: SYNONYMS });
  for (const key of ["when", "run", "say"]) {
    if (key === "run" || spec[key] !== undefined) requireFunction(spec[key], `\`${key}\` of ${owner}`, site);
  }
  if (spec.fair !== undefined) requireFairness(spec.fair, site);

  const each = spec.each ?? {};
  const { count, choices, sources } = argumentsIn(each, owner, refuse);
  const total = others.reduce((sum, other) => sum + other.choices.length, count);
  if (total > MAX_BINDINGS) throw refuse(`With ${owner} there are ${total} bindings; the limit is ${MAX_BINDINGS}.`);

  const { fair, when, run, say } = spec as unknown as Action;
  return { name, site, argumentNames: Object.keys(each), choices: choices(), sources, fair, when, run, say };
}
