// Quint records the value of each `nondet`, under its own name. It does not record the arguments of an action.

import { show } from "../../base/show.ts";
import type { Args, Binding } from "../../model/definition.ts";
import { misfits } from "../trace/fit.ts";
import { bare } from "../trace/variant.ts";

export type Labelled = Pick<Binding, "action" | "args">;

/** Whether each argument equals the pick of the same name, where there is one. */
export function agreesByName({ args }: Labelled, picks: Args): boolean {
  return Object.keys(args).every((name) => !Object.hasOwn(picks, name) || isSame(args[name], picks[name]));
}

/** Whether a step has arguments that no pick is named after, and other picks have the values of them all. */
export function agreesByValue({ action, args }: Labelled, picks: Args): boolean {
  const spare = Object.keys(picks).flatMap((name) => (Object.hasOwn(args, name) ? [] : [picks[name]]));
  const open = Object.keys(args).flatMap((name) => (Object.hasOwn(picks, name) ? [] : [args[name]]));
  // A system has only labels, such as `pay(ann, 2)`.
  const words = /\((.+)\)$/s.exec(action)?.[1].split(",") ?? [];
  const tests = [
    ...open.map((value) => (pick: unknown) => isSame(value, pick)),
    ...words.map((word) => (pick: unknown) => [bare(pick), show(bare(pick))].includes(word.trim())),
  ];
  const claim = (test: (pick: unknown) => boolean): boolean => {
    const index = spare.findIndex(test);
    return index >= 0 && spare.splice(index, 1).length === 1;
  };
  return tests.length > 0 && tests.every(claim);
}

export function isSame(modelled: unknown, recorded: unknown): boolean {
  return misfits(modelled, recorded).length === 0;
}
