// Runs a route of the model on a driver, and compares the two after each step.
import { distance } from "fastest-levenshtein";
import { didYouMean, messageOf, nearest, RmcError } from "../../base/errors.ts";
import { isPlainObject, labelOf, show } from "../../base/show.ts";
import { copyOf } from "../../base/values.ts";
import { describeDifference, misfits, misfitsInPart } from "../../formats/trace/fit.ts";
import type { Args } from "../../model/definition.ts";
import { userLine } from "../../model/model-error.ts";
import type { Route, StateGraph } from "../../model/run/state-graph.ts";
import type { DeepReadonly } from "../../model/values/types.ts";
import { Abandoned, type Deadline, Stopped } from "./deadline.ts";

/** Connects a model to real code. Each of the three steps may be async. */
export interface Driver<S = unknown> {
  /** Starts the implementation afresh, in this initial state of the model. */
  reset(initial: S): unknown;
  /** Does to the implementation what the model's action stands for. */
  apply(action: string, args: Args): unknown;
  /** The implementation's state, to compare with the model's. With a schema, some of its fields are enough. */
  observe(): unknown;
  /** What `observe` should give in a state of the model, if not that state. */
  expected?(state: DeepReadonly<S>): unknown;
}

export interface Failure {
  readonly route: Route;
  readonly reason: string;
}

/** Runs a route. If the implementation diverges, gives the failure, whose route ends at the step that diverged. */
export type TryRoute = (route: Route) => Promise<Failure | undefined>;

const MEMBERS = ["reset", "apply", "observe", "expected"] as const;

/** A driver may have members of its own, so only a method that is spelt almost like one that it lacks is a mistake. */
export function checkDriver(driver: Driver): void {
  const theirs = methodsOf(driver).filter((name) => !MEMBERS.some((member) => member === name));
  for (const member of MEMBERS) {
    const value: unknown = driver?.[member];
    if (typeof value === "function") continue;
    const refuse = (message: string): RmcError => new RmcError("bad-driver", message);
    if (value !== undefined) throw refuse(`\`${member}\` of the driver must be a function; got ${show(value)}.`);
    const slip = theirs.find((name) => isSlipFor(member, name));
    if (slip) throw refuse(`The driver has a method ${show(slip)}, which rmc never calls.${didYouMean(member)}`);
    if (member !== "expected") throw refuse(`A driver needs reset, apply and observe, but has no ${member}.`);
  }
}

/** Two changed letters may well make another word, as `executed` is beside `expected`. */
function isSlipFor(member: string, name: string): boolean {
  const isOtherWord = name.length === member.length && [...name].some((letter) => !member.includes(letter));
  return nearest(name, [member]) !== undefined && (!isOtherWord || distance(name.toLowerCase(), member) < 2);
}

/** The names of an object's methods, those of its class included. No getter is run. */
function methodsOf(value: unknown): string[] {
  if (typeof value !== "object" || value === null || value === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(value));
  const methods = own.filter(([, member]) => typeof member.value === "function").map(([name]) => name);
  return [...methods, ...methodsOf(Object.getPrototypeOf(value))];
}

export interface DriveOptions {
  readonly graph: StateGraph;
  /** Whether `observe` may give only some fields of the state. */
  readonly inPart: boolean;
  readonly deadline: Deadline;
  /** Told of a call that a limit cut short, and the route up to it. */
  readonly onHang: (call: string, route: Route) => void;
}

export function attemptWith(driver: Driver, { graph, inPart, deadline, onHang }: DriveOptions): TryRoute {
  // A field that was observed once is always compared, so that one which goes missing is noticed.
  const watched: Record<string, undefined> = {};
  function disagreement(state: unknown, observed: unknown): string | undefined {
    const isEmpty = observed === undefined || (inPart && Object.keys({ ...watched, ...Object(observed) }).length === 0);
    if (isEmpty)
      throw new RmcError("bad-driver", `\`observe\` gave ${show(observed)}, which would agree with anything.`);
    const isPart = inPart && isPlainObject(observed);
    if (isPart) for (const name of Object.keys(observed)) watched[name] = undefined;
    const found = isPart
      ? misfitsInPart(state, { ...watched, ...observed })
      : misfits(driver.expected ? driver.expected(copyOf(state)) : state, observed);
    return found.map((difference) => describeDifference(difference, "the implementation")).join("; ") || undefined;
  }

  return async ({ start, edges }) => {
    for (let steps = 0; steps <= edges.length; steps++) {
      const edge = edges[steps - 1];
      const fail = (reason: string): Failure => ({ route: { start, edges: edges.slice(0, steps) }, reason });
      let method: keyof Driver = edge ? "apply" : "reset";
      let observed: unknown;
      try {
        await deadline.call(() =>
          edge ? driver.apply(edge.action, edge.args) : driver.reset(copyOf(graph.states[start])),
        );
        method = "observe";
        observed = await deadline.call(() => driver.observe());
      } catch (thrown) {
        const call = edge ? `\`${method}\` ${method === "apply" ? "of" : "after"} "${labelOf(edge)}"` : `\`${method}\``;
        if (thrown instanceof Abandoned) return fail(`${call} never returned: nothing was left to settle its promise`);
        if (thrown instanceof Stopped && thrown.pending) onHang(call, fail("").route);
        if (thrown instanceof Stopped || method === "reset") throw thrown;
        const line = userLine(thrown);
        return fail(`the implementation threw: ${messageOf(thrown)}${line ? ` (at ${line})` : ""}`);
      }
      const reason = disagreement(graph.states[edge?.to ?? start], observed);
      if (reason !== undefined) return fail(reason);
    }
    return undefined;
  };
}
