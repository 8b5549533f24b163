// The guard's shipped core, in three scenes. Every decision is made by code imported from src/guard/core, and a scene
// supplies what surrounds it. The core has no switches, so a fault tells it a lie or ignores what it says.
//
// The scenes share no state, and each has its own initial one, so a search costs their sum and not their product.
import { type Fairness, family, type Model, system } from "../../src/model/index.ts";
import { addSteps as addStepsOfClaims, VERBS } from "./claims/steps.ts";
import * as claims from "./claims/world.ts";
import { addSteps as addStepsOfInputs } from "./inputs/steps.ts";
import * as inputs from "./inputs/world.ts";
import { addSteps as addStepsOfReplay } from "./replay/steps.ts";
import * as replay from "./replay/world.ts";

type World = claims.World | inputs.World | replay.World;
type Predicates = { [W in World as W["scene"]]?: (world: W) => boolean };

/** A predicate on any world, from one for each scene that it says something about. */
function inScenes(predicates: Predicates, elsewhere = true): (world: World) => boolean {
  return (world) => predicates[world.scene]?.(world as never) ?? elsewhere;
}

const INVARIANTS: Readonly<Record<string, Predicates & { summary: string }>> = {
  "no-repeat": {
    summary: "The receiver acts at most once for a branch, a message, a business key or a step's one payment.",
    claims: claims.noRepeat,
    inputs: inputs.noRepeat,
    replay: replay.noRepeat,
  },
  "no-skip": {
    summary: "No step ends past an effect that did not happen, or as if one that happened had not.",
    claims: claims.noSkip,
    replay: replay.noSkip,
  },
  approved: {
    summary: "A gated effect fires only on a word that was meant for it, and for the amount that was shown.",
    inputs: inputs.isApproved,
    replay: replay.isApproved,
  },
  "no-drop": { summary: "An approval that was admitted stays claimed until it is carried out.", inputs: inputs.noDrop },
  "no-false-alarm": {
    summary: "A new message is never a duplicate, and a replay of the same plan never diverges.",
    inputs: inputs.noFalseAlarm,
    replay: replay.noFalseAlarm,
  },
  "one-answer": {
    summary: "The first branch goes by the first answer, and a fork by its own.",
    claims: claims.oneAnswer,
  },
  "one-fork": { summary: "A fork's retry makes no second branch.", claims: claims.oneFork },
  "one-owner": {
    summary: "Nobody is admitted during another's lease, or acts after being replaced.",
    claims: claims.oneOwner,
  },
};

/** Callers that are alive go on, somebody recovers the run, time passes and the operator gets round to it. */
function fairness(params: claims.WorldParams): Record<string, Fairness> {
  const verbs = ["recovers", ...Object.values(VERBS)].filter((verb) => params.fork || verb !== VERBS.copy);
  const callers = claims.namesOf(params).flatMap((name) => verbs.map((verb) => [`${name} ${verb}`, "weak"]));
  return { ...Object.fromEntries(callers), "a dead owner's lease ends": "weak", "the operator resolves": "strong" };
}

export default family({
  name: "guard",
  source: { url: "rmc:guard" },
  summary: "The guard's own decision code, under crashes, stalls, races, duplicates and replays that differ",
  params: { scene: "all", callers: 2, crashes: 1, freezes: 1, fork: true },
  about: {
    scene: { summary: "which part of the guard to check", choices: ["all", "claims", "inputs", "replay"] },
    callers: { summary: "processes that call at once", min: 1, max: 3 },
    crashes: { summary: "times that a caller may die", min: 0 },
    freezes: { summary: "times that a live caller may stall for a whole lease, or an attempt time out", min: 0 },
    fork: { summary: "whether callers may fork" },
  },
  faults: { ...claims.FAULTS, ...inputs.FAULTS, ...replay.FAULTS },
  build({ params, faults }) {
    const isPlayed = (scene: World["scene"]): boolean => params.scene === "all" || params.scene === scene;
    const worlds = [claims.initial(params), inputs.initial(params.crashes), replay.initial(params)];
    let model: Model<World, string> = system<World>({
      init: worlds.filter(({ scene }) => isPlayed(scene)),
      next(world) {
        const steps: [action: string, next: World][] = [];
        const add = (action: string, changes: object | null): void => {
          if (changes) steps.push([action, { ...world, ...changes }]);
        };
        if (world.scene === "claims") addStepsOfClaims(add, world, params, faults);
        else if (world.scene === "inputs") addStepsOfInputs(add, world, faults);
        else addStepsOfReplay(add, world, faults);
        return steps;
      },
      fair: isPlayed("claims") ? fairness(params) : {},
    });
    for (const [id, { summary, ...predicates }] of Object.entries(INVARIANTS)) {
      if (worlds.some(({ scene }) => isPlayed(scene) && scene in predicates))
        model = model.invariant(id, inScenes(predicates), { summary });
    }
    if (!isPlayed("claims")) return model;
    const isAnswered = inScenes({ claims: claims.isAnswered }, false);
    return model.leadsTo("finishes", isAnswered, inScenes({ claims: claims.isFinished }), {
      summary: "Once answered, the latest branch runs to its end.",
    });
  },
});
