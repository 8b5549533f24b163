// The rules for a service that holds things for each connection, as a database holds locks. A failure resets the call's
// connection, and the end of a life closes all of its own, but for one whose commit is on its way.
import type { Landing, RealCode, ServiceCall, ServiceState } from "./code.ts";
import type { ProcessMove } from "./moves.ts";
import type { CallWait, ProcessState } from "./process.ts";

/** What a move of a call does to its service, if anything. */
export function landingOf(code: RealCode, move: ProcessMove, state: ServiceState, clock: number): Landing | undefined {
  const { kind, answer } = move;
  const { call } = move.wait as CallWait;
  const { session } = call;
  if (session && kind === "drop") return code.land(state, session.reset, clock);
  const lands = kind !== "fail" && answer === undefined;
  const landing = lands ? code.land(state, (kind === "late" && session?.late) || call, clock) : undefined;
  if (!session || landing?.waits || (kind !== "fail" && kind !== "lose")) return landing;
  const reset = code.land(landing?.state ?? state, session.reset, clock);
  return { ...(landing ?? reset), state: reset.state };
}

/** The calls that spare or close the connections of the lives which end between two states of a process. */
export function hangUpsBetween(from: ProcessState, to: ProcessState): ServiceCall[] {
  const [before, after] = [from, to].map(({ lives }) => lives.flatMap(({ history }) => history.hangUps));
  const spared = to.orphans.flatMap((wait) => (from.orphans.includes(wait) ? [] : (wait.call.session?.linger ?? [])));
  return [...spared, ...before.filter((call) => !after.includes(call))];
}
