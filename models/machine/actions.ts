import type { ActionSpec } from "../../src/model/index.ts";
import type { MachineNode } from "./machine.ts";
import type { MachineModel, MachineState } from "./state.ts";

type Each = Readonly<Record<string, readonly unknown[]>>;

export type AddMove = (model: MachineModel) => MachineModel;

/**
 * An action that first clears the effect's `news`. It is left out if one of its arguments has no values. `fair` is
 * meant for each binding, outcomes included.
 */
export function move<const E extends Each>(name: string, spec: ActionSpec<MachineState, E>): AddMove {
  if (Object.values(spec.each ?? {}).some((values) => values.length === 0)) return (model) => model;
  const { fair, run, ...rest } = spec;
  const clearing: typeof run = (s, args) => {
    s.effect.news = null;
    s.effect.wasLate = false;
    run(s, args);
  };
  return (model) => {
    const added = model.action(name, { ...rest, run: clearing });
    return fair ? added.fairness(fair, { actions: [name], per: Object.keys(spec.each ?? {}) }) : added;
  };
}

export function idsOf(nodes: readonly MachineNode[]): string[] {
  return nodes.map(({ id }) => id);
}

/** The values of an argument that picks from each node's own list. */
export function indexesIn(lists: readonly (readonly unknown[])[]): number[] {
  return Array.from({ length: Math.max(0, ...lists.map(({ length }) => length)) }, (_, index) => index);
}
