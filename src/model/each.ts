// `each`, which gives an action or a property its arguments.
import { isPlainObject, show } from "../base/show.ts";
import type { Args, ArgumentSource } from "./definition.ts";
import { type Infer, isShape, type Schema } from "./shape.ts";
import type { DeepReadonly } from "./values/types.ts";
import { universeOf } from "./values/universe.ts";

/** The values of each argument: an array of them, or a schema for all of its own. */
export type FixedEach = Readonly<Record<string, readonly unknown[] | Schema>>;

/**
 * An action's may also be functions of the state and of the earlier arguments. TypeScript infers `F`, the entries that
 * are not functions, before it looks at any function. So an argument that came from one is `unknown` to the next, unless
 * that declares its type, which a method's signature allows.
 */
export type Each<S, F> = { readonly [K in keyof F]: F[K] } & Readonly<
  Record<string, FixedEach[string] | { of(state: DeepReadonly<S>, earlier: ArgsOf<F> & Args): Iterable<unknown> }["of"]>
>;

export type ArgsOf<E> = { readonly [K in keyof E]: ValueIn<E[K]> };

type ValueIn<X> = X extends readonly (infer V)[]
  ? V
  : X extends (...args: never) => Iterable<infer V>
    ? V
    : X extends Schema
      ? Infer<X>
      : unknown;

export const MAX_BINDINGS = 100_000;

export interface Arguments {
  /** How many choices there are, which may be too many to list. */
  readonly count: number;
  /** Every choice of the arguments that do not depend on the state, in order. */
  choices(): Args[];
  readonly sources: readonly ArgumentSource[];
}

export function argumentsIn(each: unknown, owner: string, refuse: (message: string) => Error): Arguments {
  const isValid = (given: unknown): boolean => Array.isArray(given) || isShape(given) || typeof given === "function";
  if (!isPlainObject(each) || isShape(each) || !Object.values(each).every(isValid)) {
    const example = '{ w: ["a", "b"], n: t.int(0, 3), m: (s) => s.sent }';
    throw refuse(
      `\`each\` of ${owner} must map names to arrays, schemas or functions, as in ${example}; got ${show(each)}.`,
    );
  }
  const entries = Object.entries(each);
  const fixed = entries.flatMap(([name, given]) =>
    typeof given === "function" ? [] : [{ name, ...listingOf(given) }],
  );
  const count = fixed.reduce((product, listing) => product * listing.count, 1);
  return {
    count,
    sources: entries.flatMap(([name, values]) =>
      typeof values === "function" ? [{ name, values } as ArgumentSource] : [],
    ),
    choices() {
      let choices: Args[] = count === 0 ? [] : [{}];
      for (const { name, list } of count === 0 ? [] : fixed) {
        const values = list();
        choices = choices.flatMap((args) => values.map((value) => ({ ...args, [name]: value })));
      }
      return choices.map((args) => Object.freeze(args));
    },
  };
}

function listingOf(given: unknown): { count: number; list(): readonly unknown[] } {
  if (!isShape(given)) return { count: (given as unknown[]).length, list: () => given as unknown[] };
  const universe = universeOf(given);
  return { count: universe.numbering.count, list: () => universe.values };
}
