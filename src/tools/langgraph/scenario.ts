import { isEqual } from "../../base/compare.ts";
import { refuseStray } from "../../base/options.ts";
import { show } from "../../base/show.ts";
import { counted } from "../../base/text.ts";
import type { AdapterContext } from "../../host/scenario/life.ts";
import { scenarioOf } from "../../host/scenario/scenario.ts";
import { notBoolean } from "../../model/callbacks.ts";
import { declaredAt } from "../../model/declaration.ts";
import type { Predicate } from "../../model/definition.ts";
import type { Model } from "../../model/model.ts";
import { checkedBounds, type Plan, type ProcessPlan, type ServicePlan } from "../../model/scenario/plan.ts";
import type { ProcessStatus } from "../../model/scenario/spec.ts";
import type { DeepReadonly } from "../../model/values/types.ts";
import { type Delivery, GraphCaller, type GraphServices, RECOVER_LATER, TRY_LATER } from "./caller.ts";
import { Checkpoints, kindOfWrite } from "./checkpoints.ts";
import { GuardRows } from "./guard-rows.ts";
import { narrate } from "./narrate.ts";
import { mayOperate, operate } from "./operator.ts";
import { type AnyQuestion, type CheckedSpec, checkedSpec, type EffectRule, type GraphScenarioSpec } from "./spec.ts";
import { type Asked, type Fired, Questions, RECEIVER_MEMBERS, receiverOf } from "./world.ts";

/** What a property of a graph scenario reads. */
export interface GraphState {
  /** Each effect that the receiver acted on, in order. */
  effects: { fired: Fired[] };
  /** Each question that a person was shown, in order. */
  questions: { asked: Asked[] };
}

type GraphProperty<Effect extends string> = "NO-THROW" | "LIVE" | `EO:${Effect}` | `APPROVED:${Effect}`;
type State = DeepReadonly<GraphState>;
/** Not every change in a caller's status is a state of its own, so users are not offered these. */
type Callers = { readonly processes: Record<"input" | "answer", readonly ProcessStatus<Delivery>[]> };

/** A graph with the guard makes about 20 calls for each of its own steps. */
const MOST_STEPS = 1000;

/** Starts a model whose steps are those of a real LangGraph.js graph, under duplicates, crashes and failures. */
export function graphScenario<const Effect extends string, Question = AnyQuestion>(
  given: GraphScenarioSpec<Effect, Question>,
  ...stray: never[]
): Model<GraphState, GraphProperty<Effect>> {
  const site = new Error();
  refuseStray(stray, declaredAt(site, "graphScenario"));
  const spec = checkedSpec(given as GraphScenarioSpec, site, RECEIVER_MEMBERS);
  const plan = graphPlanOf(spec, site);
  let model: Model<GraphState, string> = scenarioOf("unreduced" in spec ? unreduced(plan) : plan);
  for (const [name, rule] of Object.entries(spec.effects)) model = withEffect(model, name, rule, site);
  const hasEnded = (state: unknown): boolean =>
    Object.values((state as Callers).processes).some((callers) => callers.some(({ result }) => result === "ended"));
  return model.eventually("LIVE", hasEnded, { name: "the run ends" }) as Model<GraphState, GraphProperty<Effect>>;
}

function withEffect(
  model: Model<GraphState, string>,
  name: string,
  { approvedBy }: EffectRule,
  site: Error,
): Model<GraphState, string> {
  const firedIn = (state: State): readonly Fired[] => state.effects.fired.filter((effect) => effect.name === name);
  const subject = ({ about }: Fired): string => (about === undefined ? name : `${name} for ${show(about)}`);
  const repeated = (state: State): Fired | undefined =>
    firedIn(state).find(({ about }, index, all) => all.slice(0, index).some((other) => isEqual(other.about, about)));
  const once = model.invariant(`EO:${name}`, (state) => !repeated(state), {
    name: "at most once",
    explain: (state) => `${subject(repeated(state) as Fired)} fired twice`,
  });
  if (approvedBy === undefined) return once;

  const allows = (question: unknown, about: unknown): boolean => {
    const answer: unknown = approvedBy(question as never, about as never);
    if (typeof answer === "boolean") return answer;
    throw notBoolean(answer, `\`approvedBy\` of ${show(name)}`, site);
  };
  const unapproved = (state: State): Fired | undefined => {
    const approved = state.questions.asked.flatMap(({ approved, question, breakpoints = [question] }) =>
      approved ? breakpoints : [],
    );
    return firedIn(state).find(({ about }) => !approved.some((question) => allows(question, about)));
  };
  return once.invariant(`APPROVED:${name}`, (state) => !unapproved(state), {
    name: "only with approval",
    explain: (state) => `${subject(unapproved(state) as Fired)} fired, and no approved question allows it`,
  });
}

function graphPlanOf(spec: CheckedSpec, site: Error): Plan {
  const { starts, deliveries, maxQuestions, answerBy, durability, guard } = spec;
  const Effects = receiverOf(Object.keys(spec.effects));
  const hidden = { isPrompt: true, shown: () => undefined };
  const services: ServicePlan[] = [
    {
      name: "effects",
      make: () => new Effects(),
      isVoid: (method) => method !== "investigate",
      isPrompt: true,
      shown: (data) => ({ fired: (data as GraphState["effects"]).fired }),
    },
    {
      name: "questions",
      make: () => new Questions(),
      isVoid: (method) => method === "ask",
      isPrompt: true,
      isInstant: true,
      reads: ["look", "decide"],
    },
    {
      name: "checkpoints",
      make: () => new Checkpoints(),
      isVoid: (method) => method.startsWith("put"),
      reads: ["read", "list", "decide", "hasStored"],
      queries: ["read", "list", "hasStored"],
      kindOfWrite,
      ...hidden,
    },
    ...(guard
      ? [
          {
            name: "guard",
            make: () => new GuardRows(),
            reads: ["read", "unsettled", "presentLives", "announce"],
            queries: ["read", "unsettled", "presentLives"],
            isInstant: true,
            ...hidden,
          },
        ]
      : []),
  ];
  const failures = Object.fromEntries(
    Object.entries(spec.failures).map(([name, count = 0]) => [`effects.${name}`, count]),
  );
  const { crashes, timeouts, delays, maxSteps = MOST_STEPS } = spec;
  const asks = (test: (asked: readonly Asked[]) => boolean): Predicate => {
    return { owner: "graphScenario", site, test: (state) => test((state as GraphState).questions.asked) };
  };

  const processes: ProcessPlan[] = [];
  const add = (
    name: string,
    title: string,
    arrival: number,
    act: (caller: GraphCaller) => Promise<Delivery>,
    when?: Predicate,
  ): void => {
    const number = processes.length;
    const run = (remote: object, context: object) =>
      act(new GraphCaller(spec, remote as GraphServices, context as AdapterContext, number));
    const label = title + (["", " again"][arrival] ?? ` again (${arrival})`);
    const copy = processes.filter((other) => other.name === name).length;
    processes.push({
      name,
      copy,
      label,
      run,
      recover: run,
      retryIf: (result) => result === TRY_LATER || result === RECOVER_LATER,
      when,
      follows: arrival > 0 ? { process: number - 1, service: services.length - 1 } : undefined,
    });
  };
  for (let arrival = 0; arrival < starts; arrival++) add("input", "input", arrival, (caller) => caller.start());
  for (let number = 0; number < maxQuestions; number++) {
    for (let arrival = 0; arrival < deliveries; arrival++) {
      const when = asks((asked) => number < asked.length);
      add("answer", `answer ${number + 1}`, arrival, (caller) => caller.answer(number, arrival === 0), when);
    }
  }
  if (guard) {
    const run = (remote: object, context: object) => operate(remote, context as AdapterContext, processes.length - 1);
    const when = { owner: "graphScenario", site, test: mayOperate };
    processes.push({
      name: "operator",
      copy: 0,
      label: "operator",
      run,
      recover: run,
      when,
      retryIf: () => true,
      neverCrashes: true,
    });
  }

  const bounds = [
    counted(starts, "start"),
    `${counted(deliveries, "delivery", "deliveries")} of each answer, ${answerBy === "id" ? "by id" : "bare"}`,
    counted(maxQuestions, "question"),
    `${durability ?? (guard ? "sync" : "async")} durability`,
    guard ? "the guard" : "no guard",
  ];
  const reason = `The graph asked more than ${counted(maxQuestions, "question")} in one run. If it ends, raise maxQuestions.`;
  const unfired = (name: string): string[] => [
    `effects.${name}`,
    `The effect ${show(name)} never fired. Does the graph call \`fire\` for it?`,
  ];
  const expected = Object.fromEntries(Object.keys(spec.effects).map(unfired));
  const adapter = {
    narrate,
    bounds,
    expected,
    tryLater: TRY_LATER,
    claimsBy: guard ? "guard.read" : undefined,
    cut: { when: asks((asked) => asked.length > maxQuestions), reason },
  };
  return {
    site,
    services,
    processes,
    adapter,
    ...checkedBounds({ crashes, failures, timeouts, delays, maxSteps }, site),
  };
}

/** Lets a test compare a search with one that takes every order of every call and reply. */
function unreduced(plan: Plan): Plan {
  const services = plan.services.map(({ name, make, shown }) => ({ name, make, shown }));
  const adapter = plan.adapter && { ...plan.adapter, claimsBy: undefined };
  return {
    ...plan,
    adapter,
    services,
    processes: plan.processes.map((process) => ({ ...process, follows: undefined })),
  };
}
