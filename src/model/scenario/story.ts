// The words for one step of a scenario.
import { isA } from "../../base/realms.ts";
import { show } from "../../base/show.ts";
import { clipped } from "../../base/text.ts";
import { formatDuration } from "../../base/units.ts";
import type { Scene } from "../definition.ts";
import type { Reply } from "./code.ts";
import type { Machine, Taken } from "./machine.ts";
import { type CallWait, isMain, type LifeState, type ProcessState } from "./process.ts";

const LONGEST_VALUE = 120;

type Told = Pick<Scene, "at" | "routine"> & { readonly text: string };

/** `from` is the state of the process that moves. */
export function tell(machine: Machine, from: ProcessState | undefined, taken: Taken): Told {
  const told = moveIn(machine, from, taken);
  const { move, process } = taken;
  // An adapter's process may return within the same step.
  const result = move.kind !== "end" && from?.status === "running" && process?.status === "done" && process.result;
  if (result) return { at: told.at, text: `${told.text}, and returns ${brief(machine.code.plain(result))}` };
  const waitsOf = (state: ProcessState | undefined) => state?.lives.flatMap(({ history }) => history.waits) ?? [];
  const until = waitsOf(process).find((wait) => wait.kind === "until" && !waitsOf(from).includes(wait));
  return until ? { at: told.at ?? until.at, text: `${told.text}, and waits with \`until\`` } : told;
}

function moveIn(machine: Machine, from: ProcessState | undefined, taken: Taken): Told {
  const { move, budget, process } = taken;
  const { kind, wait, life } = move;
  const now = `the clock reads +${spanOf(budget.clock)}`;
  if (from === undefined) return { text: `${spanOf(machine.plan.delays[move.answer as number])} pass; ${now}` };
  if (kind === "start") {
    return { text: !from.hasStarted ? "starts" : from.entry === "recover" ? "starts to recover" : "starts again" };
  }
  if (kind === "end") return endOf(machine, from, life as LifeState, process as ProcessState);
  if (wait === undefined) {
    const sent = process?.orphans.filter((orphan) => !from.orphans.includes(orphan)).map(({ call }) => call.name) ?? [];
    const left = sent.length > 0 && !machine.plan.adapter ? `, with ${sent.join(" and ")} sent but not yet landed` : "";
    return { text: `crashes${isMain(from, life as LifeState) ? left : ", and loses the work that it left running"}` };
  }
  const { at } = wait;
  if (move.group) {
    const unheld = move.group.filter((each) => !life?.held[life.history.waits.indexOf(each)]);
    const told = unheld.map((each) => callOf(machine, each, { ...taken, move: { ...move, kind: "call" } }));
    const notable = told.filter(({ routine }) => !routine).map(({ text }) => text);
    return notable.length > 0
      ? { text: [...new Set(notable)].join(", and ") }
      : { text: "its writes are acknowledged", routine: true };
  }
  if (wait.kind === "call") return { at, ...callOf(machine, wait, taken) };
  if (wait.kind === "choice") return { at, text: `chooses ${wait.options[move.answer as number]}` };
  if (wait.kind === "work") return { at, text: "its cryptography finishes" };
  if (wait.kind === "until") return { at, text: "stops waiting" };
  const beaten = kind === "timeout" ? ", before the reply that it waits for" : "";
  return { at, text: `its timer of ${spanOf(wait.length)} fires${beaten}; ${now}` };
}

function callOf(machine: Machine, { call }: CallWait, { move, landing }: Taken): Told {
  const reply = landing?.reply ?? (move.answer as Reply | undefined);
  const args = call.args.copy() as unknown[];
  const isHeard = move.kind !== "late" && move.kind !== "land";
  const own = machine.plan.adapter?.narrate(call.name, args, reply?.value.copy());
  const shown = (machine.code.plain(call.args) as unknown[]).map(brief).join(", ");
  const { name, driver } = machine.plan.services[call.service];
  const short = driver?.describe(call.method, args, move.kind === "fail" ? undefined : reply?.value.copy());
  const outcome =
    !reply || own ? "" : reply.threw ? ` ${outcomeOf(machine, reply, "")}` : outcomeOf(machine, reply, " → ");
  const answer = short?.answer ?? outcome;
  const subject = short ? `${name}: ${short.subject}` : (own?.text ?? `${call.name}(${shown})`);
  const texts: Partial<Record<typeof move.kind, string>> = {
    call: subject + answer,
    early: subject,
    reply: `hears the reply: ${subject}${answer}`,
    land: `${subject}; the reply is on its way`,
    fail: `${subject}: the call fails, and has no effect`,
    lose: `${subject}: the call takes effect, but its reply is lost`,
    late: `${subject}: sent before the crash, it lands now`,
    drop: `${subject}: sent before the crash, it never arrives, and its connection closes`,
  };
  return { text: texts[move.kind] as string, routine: (isHeard && own?.isRoutine) || undefined };
}

function endOf(machine: Machine, from: ProcessState, life: LifeState, to: ProcessState): Told {
  const { ending, uncaught } = life.history;
  const outcome = (isMain(from, life) && ending) || (uncaught as NonNullable<typeof uncaught>);
  const text = outcome.threw ? outcomeOf(machine, outcome, "") : `returns${outcomeOf(machine, outcome, " ")}`;
  const more = to.status === "waiting" && from.status === "running" ? ", and will start again" : "";
  return { at: outcome.at, text: `${text}${outcome === uncaught ? ", which nothing catches" : ""}${more}` };
}

/** Empty for a reply of `undefined`. */
function outcomeOf({ code }: Machine, { threw, value }: Reply, lead: string): string {
  const plain = code.plain(value);
  if (!threw) return plain === undefined ? "" : lead + brief(plain);
  return `throws ${describeThrown(value.copy(), plain)}`;
}

export function describeThrown(thrown: unknown, plain = thrown): string {
  return isA(thrown, Error)
    ? clipped(`${thrown.name}: ${thrown.message.split("\n")[0]}`, 2 * LONGEST_VALUE)
    : brief(plain);
}

export function spanOf(milliseconds: number): string {
  return formatDuration(milliseconds).replace(/\.0s$/, "s");
}

export function brief(value: unknown): string {
  return clipped(show(value), LONGEST_VALUE);
}
