// The guard's shipped core, under crashes, stalls, races and lease expiry. world.ts describes the setting.
import { type Fairness, family } from "../../src/model/index.ts";
import { system } from "../../src/model/system/index.ts";
import { isAnswered, isFinished, noRepeat, noSkip, oneAnswer, oneFork, oneOwner } from "./properties.ts";
import { next, VERBS } from "./steps.ts";
import { FAULTS, initial, namesOf, type Params, type World } from "./world.ts";

/** Callers that are alive go on, somebody recovers the run, time passes and the operator gets round to it. */
function fairness(params: Params): Record<string, Fairness> {
  const verbs = ["recovers", ...Object.values(VERBS)].filter((verb) => params.fork || verb !== VERBS.copy);
  const callers = namesOf(params).flatMap((name) => verbs.map((verb) => [`${name} ${verb}`, "weak"]));
  return { ...Object.fromEntries(callers), "a dead owner's lease ends": "weak", "the operator resolves": "strong" };
}

export default family({
  name: "guard",
  summary: "The guard's own decision code, under crashes, stalls, races and lease expiry",
  params: { callers: 2, crashes: 1, freezes: 1, fork: true },
  about: {
    callers: { summary: "processes that call at once", min: 1, max: 3 },
    crashes: { summary: "times that a caller may die", min: 0 },
    freezes: { summary: "times that a live caller may stall for a whole lease", min: 0 },
    fork: { summary: "whether callers may fork" },
  },
  faults: FAULTS,
  build: ({ params, faults }) =>
    system<World>({ init: initial(params), next: (world) => next(world, params, faults), fair: fairness(params) })
      .invariant("no-repeat", noRepeat, { summary: "On each branch, the receiver acts on each effect at most once." })
      .invariant("no-skip", noSkip, { summary: "No checkpoint lies past an effect that did not happen." })
      .invariant("one-answer", oneAnswer, {
        summary: "The first branch goes by the first answer, and a fork by its own.",
      })
      .invariant("one-fork", oneFork, { summary: "A fork's retry makes no second branch." })
      .invariant("one-owner", oneOwner, {
        summary: "Nobody is admitted during another's lease, or acts after being replaced.",
      })
      .leadsTo("finishes", isAnswered, isFinished, { summary: "Once answered, the latest branch runs to its end." }),
});
