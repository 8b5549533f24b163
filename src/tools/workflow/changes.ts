// The changes that a suggestion is made of, and what each costs.
import { durationOf, FOREVER, lengthOf } from "../../../models/workflow/duration.ts";
import { canRunTwice, type Workflow, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import type { Fix } from "./report.ts";

export const ADDRESS_ANSWERS: Fix = {
  kind: "answers",
  params: { "runtime.answers": "by-id" },
  summary: "make each answer name its question",
  price: "whoever answers must send the question's id back",
};

const RUNTIME_CHANGES = [
  {
    kind: "runs",
    params: { "runtime.runs": "by-id" },
    summary: "claim the start: name the run after its message, so that a repeat finds it",
    price: "each message needs an id, and the store must keep finished runs",
  },
  {
    kind: "claim",
    params: { "runtime.claim": "read-path" },
    summary: "claim each step before it runs",
    price: "a compare-and-set for every step",
  },
  {
    kind: "lease",
    params: { "runtime.lease": true },
    summary: "let a claim expire",
    price: "recovery waits for the lease, and a frozen worker can be overtaken",
  },
  {
    kind: "hold",
    params: { "runtime.inDoubt": "hold" },
    summary: "record intent first, and hold an unconfirmed effect",
    price: "a write before every effect, and an operator to settle the ones in doubt",
  },
  {
    kind: "sync",
    params: { "runtime.durability": "sync" },
    summary: "save each answer and record before going on",
    price: "every step waits for the store",
  },
  {
    kind: "recovery",
    params: { "runtime.recovery": "continue" },
    summary: "continue from the saved records after a crash",
    price: "something must notice the crash and resume the run",
  },
  {
    kind: "standard",
    params: { "runtime.type": "standard" },
    summary: "run it as a Standard workflow",
    price: "each state transition is billed",
  },
] as const satisfies readonly Fix[];

/** Every set of changes to the runtime that would alter it, the smallest first. */
export function runtimeChangeSets(workflow: Workflow): Fix[][] {
  const { runtime } = workflow;
  const current = new Map(Object.entries(runtime).map(([name, value]) => [`runtime.${name}`, value]));
  const sets: Fix[][] = [[]];
  for (const change of RUNTIME_CHANGES) {
    const isNew = Object.entries(change.params).some(([name, value]) => current.get(name) !== value);
    const applies =
      change.kind === "runs" ? canRunTwice(workflow) : (change.kind === "standard") === Boolean(workflow.from);
    if (isNew && applies) sets.push(...sets.map((set) => [...set, change]));
  }
  const has = (set: Fix[], kind: Fix["kind"]): boolean => set.some((change) => change.kind === kind);
  return sets
    .filter((set) => !has(set, "lease") || has(set, "claim") || runtime.claim !== "none")
    .sort((a, b) => a.length - b.length);
}

/** The changes to one step's key that might stop a repeat, the mildest first. The last is a key that never lapses. */
export function keyChanges(workflow: Workflow, step: WorkflowStep): Fix[] {
  const [effect, key, keyTtl] = ["effect", "key", "keyTtl"].map((field) => `steps.${step.id}.${field}`);
  const isRerun = canRunTwice(workflow) || workflow.runtime.type === "express";
  const source = `the ids of the step and the ${isRerun ? "starting message" : "run"}`;
  if (step.effect !== "keyed") {
    const summary = `send an idempotency key, made from ${source}`;
    const price = "the receiver must remember each key for good";
    return [{ kind: "key", step: step.id, params: { [effect]: "keyed" }, summary, price }];
  }
  const longer = livesFor(workflow, step).map(
    (life): Fix => ({
      kind: "key-life",
      step: step.id,
      params: { [keyTtl]: life },
      summary: life === FOREVER ? "keep the key for good" : `keep the key for ${life}`,
      price: "the receiver must remember each key for longer",
    }),
  );
  if (step.key === "stable") return longer;
  const stable: Fix = {
    kind: "stable-key",
    step: step.id,
    params: { [key]: "stable" },
    summary: `make the key from ${source}, not anew for each ${step.key === "per-run" ? "run" : "attempt"}`,
    price: "every attempt must send the same request",
  };
  const both = longer.map(({ params, summary, price }) => ({
    ...stable,
    params: { ...stable.params, ...params },
    summary: `${stable.summary}, and ${summary}`,
    price: `${stable.price}, and ${price}`,
  }));
  return [stable, ...both];
}

/** A keyed effect has a receiver outside the store, and a state machine's engine shares no database with its tasks. */
export function transactionChanges({ from }: Workflow, step: WorkflowStep): Fix[] {
  if (from || step.effect !== "plain" || step.fires === "before-approval") return [];
  const params = { [`steps.${step.id}.effect`]: "transactional" };
  const summary = "if the effect is a write to the same database, commit it with the step's record";
  return [
    { kind: "transaction", step: step.id, params, summary, price: "the write and the record share one transaction" },
  ];
}

export function moveChanges({ from }: Workflow, { id, fires }: WorkflowStep): Fix[] {
  if (from || fires === "after-approval") return [];
  const params = { [`steps.${id}.fires`]: "after-approval" };
  const price = "nothing is done until the answer comes";
  return [{ kind: "move", step: id, params, summary: "move the effect behind its approval", price }];
}

/** The sums of waits that a key may have to outlive: the outages, with its own wait or all waits, asked once or again, and its retries. */
function livesFor({ steps, runtime }: Workflow, step: WorkflowStep): string[] {
  const waitOf = ({ approval }: WorkflowStep): number => (approval ? lengthOf(approval.maxWait) : 0);
  const times = (count: number, length: number): number => (count === 0 ? 0 : count * length);
  const { crashes, freezes, workers, maxOutage } = runtime;
  const outages = [crashes, crashes + (workers > 1 ? freezes : 0)].map((count) => times(count, lengthOf(maxOutage)));
  const waits = [waitOf(step), steps.reduce((sum, other) => sum + waitOf(other), 0)].flatMap((wait) =>
    [0, 1, crashes, crashes + 1].map((count) => times(count, wait)),
  );
  const { retry = 0, retryDelay = FOREVER, timeout = "0s" } = step;
  const retries = retry === FOREVER ? Number.POSITIVE_INFINITY : times(retry, lengthOf(retryDelay) + lengthOf(timeout));
  const sums = new Set(waits.flatMap((wait) => outages.map((outage) => wait + outage + (crashes + 1) * retries)));
  sums.add(Number.POSITIVE_INFINITY);
  return [...sums]
    .filter((sum) => sum > lengthOf(step.keyTtl))
    .sort((a, b) => a - b)
    .map(durationOf);
}
