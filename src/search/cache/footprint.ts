import { clones } from "../../model/purity/chance.ts";
import { type Callback, type Calls, isRule } from "../../model/schema/calls.ts";
import { isTemplate } from "../../model/schema/rules.ts";
import type { Footprint } from "./usage.ts";
import { WatchedState, type Watching } from "./watched-state.ts";

/**
 * Runs a callback as a plain run does, with one copy of the state for the guard and another for the action, and notes
 * what it touches. `structuredClone` and Node's `inspect` go round a proxy, and code may catch what they throw, so a call
 * to either spoils the run. The caller watches chance.
 */
export function footprintOf(calls: Calls, callback: Callback, state: Int32Array, watching: Watching): Footprint {
  const { codec } = calls;
  const words = state.slice();
  const footprint: Footprint = {
    holds: false,
    offers: [],
    reads: [],
    seen: new Int32Array(codec.width),
    written: new Int32Array(codec.width),
    successor: new Int32Array(codec.width),
    absences: new Set(),
    objects: [],
    missing: [],
    storesObject: false,
    hasOrder: false,
    speculations: [],
    isSpoiled: false,
  };
  const clonesBefore = clones.total;
  try {
    const view = new WatchedState(calls, words, footprint, { wholeSets: watching.wholeSets });
    if (isRule(callback) && isTemplate(callback)) footprint.offers = calls.rules.offeredBy(callback, view.state);
    else footprint.holds = calls.holds(callback, view.state);
    view.close();
    if (view.hasChanged) footprint.isSpoiled = true;
    else if (footprint.holds && isRule(callback)) {
      const draft = new WatchedState(calls, words, footprint, watching);
      calls.run(callback, draft.state);
      draft.close();
      if (!codec.packUnusual(draft.state, footprint.successor, 0)) footprint.isSpoiled = true;
    }
  } catch {
    footprint.isSpoiled = true;
  }
  if (clones.total !== clonesBefore) footprint.isSpoiled = true;
  return footprint;
}
