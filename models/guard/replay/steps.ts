// The steps of an effect are those of src/guard/effect.ts, and an attempt keeps what src/guard/attempt.ts does.
import { begin, close, resolve, retract } from "../../../src/guard/core/effects.ts";
import { mayAnswer, mayEnd, mayGoOn, type Pass } from "../../../src/guard/core/replay.ts";
import { isRefusal, type RunRecord } from "../../../src/guard/core/run.ts";
import {
  ANCHORS,
  CLAIMANT,
  type Faults,
  type Name,
  PLANS,
  type TaskScript,
  type World,
  type WorldAttempt,
} from "./world.ts";

type Changes = Partial<World> | null;
type Role = "live" | "late";

const SUBJECTS = { live: "the attempt", late: "the late attempt" };

const without = (names: readonly Name[], name: Name): Name[] => names.filter((other) => other !== name);

export function addSteps(add: (action: string, changes: Changes) => void, world: World, faults: Faults): void {
  const { live, late, crashes, timeouts, shown } = world;
  if (world.output) return;
  for (const role of ["live", "late"] as const) {
    const { flight, todo } = world[role] ?? { flight: null, todo: [] };
    const subject = SUBJECTS[role];
    if (!flight) for (const name of todo) add(`${subject} calls ${name}`, call(world, role, name, faults));
    else if (!flight.isSent) add(`${subject} comes to fire`, fire(world, role, flight.name, faults));
    else {
      add(`${subject} records the result`, record(world, role, flight.name));
      if (role === "live" && crashes > 0) add("the reply is lost", loseReply(world, flight.name));
    }
  }
  if (!live) {
    for (const [how, plan] of Object.entries(PLANS)) add(`an attempt plans ${how}`, start(world, plan, faults));
    if (shown !== null && !world.isAnswered) add("the question is answered", { isAnswered: true });
    if (!late) add("the operator resolves", operate(world));
    return;
  }
  if (!live.flight && live.todo.length === 0) add("the attempt returns", end(world, live, faults));
  if (crashes > 0) add("the process dies", { live: null, late: null, crashes: crashes - 1 });
  if (timeouts > 0 && !late && (live.flight || live.todo.length > 0))
    add("the attempt times out", { live: null, late: live, timeouts: timeouts - 1 });
}

function passOf(attempt: WorldAttempt, role: Role, faults: Faults): Pass {
  return {
    isLive: role === "live" || faults["acts-after-end"],
    isAsking: attempt.isAsking,
    doubt: attempt.doubt,
    unmet: attempt.unmet[0] ?? null,
  };
}

/** Starts an attempt, and takes it past its question. */
function start(world: World, plan: TaskScript, faults: Faults): Changes {
  const { run, results, late, isAnswered } = world;
  const shown = world.shown ?? plan.amount;
  if (isAnswered && !faults["ignores-question"] && mayAnswer(String(shown), String(plan.amount))) return null;
  // An intent that has not gone out is not in this process's journal.
  const isSent = (name: Name): boolean => late?.flight?.name !== name || late.flight.isSent;
  const unmet = [...results, ...run.open.map(({ key }) => key as Name).filter(isSent)].sort();
  const todo: Name[] = plan.method ? [plan.method, "mail"] : ["mail"];
  return {
    shown,
    live: { plan, isAsking: !isAnswered, todo, unmet, flight: null, doubt: null },
    isSteady:
      world.isSteady && Object.entries(PLANS["as usual"]).every(([key, is]) => plan[key as keyof TaskScript] === is),
  };
}

function call(world: World, role: Role, name: Name, faults: Faults): Changes {
  const attempt = world[role] as WorldAttempt;
  // It joins an effect that the other attempt has in flight.
  if (world[role === "live" ? "late" : "live"]?.flight?.name === name) return null;
  const pass = { ...passOf(attempt, role, faults) };
  if (faults["ignores-record"]) pass.unmet = null;
  if (faults["acts-unanswered"]) pass.isAsking = false;
  if (faults["acts-beside-doubt"]) pass.doubt = null;
  const input = name === "mail" ? null : attempt.plan.payee;
  const recordedInput = faults["ignores-input"] ? null : (world.inputs[name] ?? null);
  const isRecorded = world.results.includes(name);
  const effect = { key: name, name, scope: ["step"], keyLife: null, isRecorded, input, recordedInput, pass };
  const decision = begin(world.run, effect, ANCHORS, CLAIMANT);
  const called = { ...attempt, todo: without(attempt.todo, name), unmet: without(attempt.unmet, name) };

  if (!isRefusal(decision)) {
    if (decision.step === "replay") return keep(role, called);
    const inputs = input === null ? world.inputs : { ...world.inputs, [name]: input };
    return { run: decision.run, inputs, [role]: { ...called, flight: { name, isSent: false } } };
  }
  if (decision.intent?.key === name) return keep(role, fallBack(called, name));
  if (decision.refused !== "diverged") return { [role]: null };
  const mayYetMeet = called.todo.some((other) => attempt.unmet.includes(other));
  return mayYetMeet && !faults["order-matters"] ? null : diverge(world, role);
}

/** An attempt that has timed out is of no more interest once it has nothing left to do. */
const keep = (role: Role, attempt: WorldAttempt): Changes => ({
  [role]: role === "late" && attempt.todo.length === 0 ? null : attempt,
});

const diverge = ({ isSteady, wrong }: World, role: Role): Changes => ({
  [role]: null,
  wrong: isSteady ? "false alarm" : wrong,
});

/** What the code does with an in-doubt error. */
function fallBack(attempt: WorldAttempt, name: Name): WorldAttempt {
  const todo: readonly Name[] = name === "card" ? ["bank", ...attempt.todo] : attempt.todo;
  return { ...attempt, todo, flight: null, doubt: { key: name, name } };
}

function fire(world: World, role: Role, name: Name, faults: Faults): Changes {
  const attempt = world[role] as WorldAttempt;
  if (mayGoOn(passOf(attempt, role, faults))) return { run: retract(world.run, name, CLAIMANT.owner), [role]: null };
  const isPayment = name !== "mail";
  const isUnapproved = isPayment && (!world.isAnswered || attempt.plan.amount !== world.shown);
  return {
    [role]: { ...attempt, flight: { name, isSent: true } },
    acts: [...world.acts, name].sort(),
    payments: isPayment ? [...world.payments, attempt.plan] : world.payments,
    wrong: isUnapproved ? "unapproved" : world.wrong,
  };
}

function record(world: World, role: Role, name: Name): Changes {
  const attempt = { ...(world[role] as WorldAttempt), flight: null };
  return { ...keep(role, attempt), run: close(world.run, name), results: [...world.results, name].sort() };
}

function loseReply({ live, crashes }: World, name: Name): Changes {
  return { live: fallBack(live as WorldAttempt, name), crashes: crashes - 1 };
}

function end(world: World, attempt: WorldAttempt, faults: Faults): Changes {
  const pass = passOf(attempt, "live", faults);
  const refusal = mayEnd(faults["ends-short"] ? { ...pass, unmet: null } : pass);
  if (!refusal) return { live: null, output: attempt.plan };
  return refusal.refused === "diverged" ? diverge(world, "live") : { live: null };
}

/** Between two calls, the operator asks the receiver about an open effect, and enters the truth. */
function operate({ run, acts, results }: World): Changes {
  const [intent] = run.open;
  if (!intent) return null;
  const { open } = resolve({ ...run, expires: 0 }, intent, 0) as RunRecord;
  const name = intent.key as Name;
  return { run: { ...run, open }, results: acts.includes(name) ? [...results, name].sort() : results };
}
