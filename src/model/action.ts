import { unknownChoice } from "../base/errors.ts";
import { checkOptions } from "../base/options.ts";
import { isPlainObject, show } from "../base/show.ts";
import { requireFunction } from "./callbacks.ts";
import { declaredAt } from "./declaration.ts";
import type { Action, Args, Fairness } from "./definition.ts";
import { ModelError } from "./model-error.ts";

/** A state that can be read but not changed. */
export type DeepReadonly<T> = T extends (...args: never) => unknown
  ? T
  : T extends Map<infer K, infer V>
    ? ReadonlyMap<K, DeepReadonly<V>>
    : T extends Set<infer M>
      ? ReadonlySet<M>
      : T extends { hashCode(): number }
        ? T
        : T extends object
          ? { readonly [K in keyof T]: DeepReadonly<T[K]> }
          : T;

export type Each = Readonly<Record<string, readonly unknown[]>>;
type ArgsOf<E extends Each> = { readonly [K in keyof E]: E[K][number] };

/** An action. Its callbacks must be synchronous, and depend on nothing but their arguments and constants. */
export interface ActionSpec<S, E extends Each> {
  /** The values that each argument ranges over. Every combination is a binding of its own. */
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

const MAX_BINDINGS = 100_000;
const FAIRNESS = ["weak", "strong"];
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
  if (!isPlainObject(each) || !Object.values(each).every(Array.isArray)) {
    throw refuse(`\`each\` of ${owner} must map names to arrays, as in { w: ["a", "b"] }; got ${show(each)}.`);
  }
  const count = Object.values(each as Each).reduce((product, values) => product * values.length, 1);
  const total = others.reduce((sum, other) => sum + other.choices.length, count);
  if (total > MAX_BINDINGS) throw refuse(`With ${owner} there are ${total} bindings; the limit is ${MAX_BINDINGS}.`);

  const { fair, when, run, say } = spec as unknown as Action;
  return { name, site, choices: count === 0 ? [] : combinations(each as Each), fair, when, run, say };
}

export function requireFairness(value: unknown, site: Error): void {
  if (FAIRNESS.includes(value as string)) return;
  throw new ModelError("bad-model", unknownChoice("fairness", String(value), FAIRNESS).message, site);
}

function combinations(each: Each): Args[] {
  let choices: Args[] = [{}];
  for (const [name, values] of Object.entries(each)) {
    choices = choices.flatMap((args) => values.map((value) => ({ ...args, [name]: value })));
  }
  return choices.map((args) => Object.freeze(args));
}
