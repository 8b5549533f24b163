// Every schedule of a program, by the plainest reading of what a scenario means. It uses nothing of rmc and no
// promises, and it reduces nothing: a call lands in one event, and its reply arrives in another.
import { type Process, type Program, RETRY, type Statement, TICK, type Wait } from "./async-programs.ts";

/** A value, or the message of an error. */
type Answer = number | string;
type Then = (answer: Answer) => void;
type Call = Extract<Wait, { kind: "call" }> & { x: number };
type Pending = Wait & { id: number; x: number; due: number };

interface Life {
  copy: number;
  entry: "run" | "recover";
  began: number;
  events: [id: number, answer: Answer, clock: number][];
  /** Replies on their way, by the id of their call. */
  replies: Record<number, Answer>;
  /** Its process has moved on, and it is only work left running. */
  isLeft: boolean;
}

interface World {
  clock: number;
  cells: { value: number; tickets: number }[];
  copies: { status: string; result?: Answer; entry: Life["entry"]; hasStarted: boolean }[];
  lives: Life[];
  /** Sent by the dead. */
  strays: Call[];
  crashes: number;
  timeouts: number;
  failures: number;
  delays: number[];
}

interface Outcome {
  readonly answer: Answer;
  readonly followsFailure: boolean;
}

interface Position {
  waits: Pending[];
  ending?: Outcome;
  uncaught?: Outcome;
}

const FAILURE = "failure";
const isError = (answer: Answer): answer is string => typeof answer === "string";

/** Where a life's events have brought it. */
function positionOf(process: Process, x: number, { entry, began, events }: Life): Position {
  const position: Position = { waits: [] };
  const continuations: Then[] = [];
  let [clock, followsFailure] = [began, false];
  const block = ([head, ...tail]: Statement[], x: number, then: Then): void => {
    if (head) statement(head, x, (answer) => (isError(answer) ? then(answer) : block(tail, answer, then)));
    else then(x);
  };
  const statement = (step: Statement, x: number, then: Then): void => {
    if (step.kind === "now") then(clock / TICK);
    else if (step.kind === "unawaited") {
      block(step.body, x, (answer) => {
        if (isError(answer)) position.uncaught = { answer, followsFailure };
      });
      then(x);
    } else if (!("first" in step)) {
      position.waits.push({ ...step, id: continuations.length, x, due: step.kind === "sleep" ? clock + step.ms : 0 });
      continuations.push(then);
    } else if (step.kind === "ifOdd") block(x % 2 ? step.first : step.second, x, then);
    else if (step.kind === "try") {
      block(step.first, x, (answer) => (isError(answer) ? block(step.second, x, then) : then(answer)));
    } else {
      const parts: number[] = [];
      let isSettled = false;
      for (const [at, side] of [step.first, step.second].entries()) {
        block(side, x, (answer) => {
          if (isSettled) return;
          const isDecisive = isError(answer) || step.kind === "race";
          if (!isDecisive) parts[at] = answer;
          isSettled = isDecisive || (0 in parts && 1 in parts);
          if (isSettled) then(isDecisive ? answer : parts[0] + 2 * parts[1]);
        });
      }
    }
  };
  const main: Then = (ticket) => {
    const end: Then = (answer) => {
      position.ending = { answer: ticket === 1 && !isError(answer) ? RETRY : answer, followsFailure };
    };
    block(process[entry] ?? process.run, x, end);
  };
  if (process.retries) statement({ kind: "call", service: 1, method: "ticket" }, 0, main);
  else main(0);
  for (const [id, answer, time] of events) {
    clock = time;
    followsFailure ||= answer === FAILURE;
    position.waits = position.waits.filter((wait) => wait.id !== id);
    continuations[id](answer);
  }
  return position;
}

function land({ cells, clock }: World, { service, method, x }: Call): Answer {
  const cell = cells[service];
  if (method === "take" && cell.value === 0) return "empty";
  if (method === "ticket") cell.tickets = Math.min(cell.tickets + 1, 2);
  const { value, tickets } = cell;
  cell.value = { get: value, set: x % 3, add: (value + 1) % 3, take: value - 1, stamp: clock / TICK, ticket: value }[
    method
  ];
  return { get: value, set: x, add: cell.value, take: cell.value, stamp: 0, ticket: tickets }[method];
}

/** A state as a property sees it. */
export function viewOf(cells: readonly object[], copies: readonly { status: string; result?: unknown }[]): string {
  const statuses = copies.map(({ status, result }) => (status === "done" ? `done ${result}` : status));
  return `${cells.map((cell) => Object.values(cell)).join(" ")}: ${statuses.join(", ")}`;
}

/** What can be seen on the way, and when no fair step is left. It gives up beyond `most` states. */
export function everySchedule(
  program: Program,
  most: number,
): { states: Set<string>; endings: Set<string> } | undefined {
  const specs = program.processes.flatMap((process) =>
    Array.from({ length: process.copies }, (_, copy) => ({ process, copy })),
  );
  const positions = new Map<string, Position>();
  const where = (life: Life): Position => {
    const key = `${life.copy} ${life.entry} ${life.began} ${life.events}`;
    const { process, copy } = specs[life.copy];
    if (!positions.has(key)) positions.set(key, positionOf(process, copy + 1, life));
    return positions.get(key) as Position;
  };
  const start: World = {
    clock: 0,
    cells: [0, 1].map(() => ({ value: 0, tickets: 0 })),
    copies: specs.map(() => ({ status: "waiting", entry: "run", hasStarted: false })),
    lives: [],
    strays: [],
    crashes: program.crashes,
    timeouts: program.timeouts,
    failures: 1,
    delays: program.delays,
  };
  const [seen, states, endings] = [new Set([JSON.stringify(start)]), new Set<string>(), new Set<string>()];
  for (const text of seen) {
    if (seen.size > most) return undefined;
    const world: World = JSON.parse(text);
    const { fair, unfair } = stepsOf(world, program, specs, where);
    for (const step of [...fair, ...unfair]) {
      const next: World = JSON.parse(text);
      step(next);
      next.lives = next.lives.filter((life) => !life.isLeft || where(life).waits.length > 0 || where(life).uncaught);
      next.lives.sort((a, b) => a.copy - b.copy);
      seen.add(JSON.stringify(next));
    }
    states.add(viewOf(world.cells, world.copies));
    if (fair.length === 0) endings.add(viewOf(world.cells, world.copies));
  }
  return { states, endings };
}

type Step = (world: World) => unknown;

function stepsOf(world: World, { failing }: Program, specs: { process: Process }[], where: (life: Life) => Position) {
  const [fair, unfair]: Step[][] = [[], []];
  for (const [copy, { status, entry, hasStarted }] of world.copies.entries()) {
    if (status !== "waiting" || (!hasStarted && specs[copy].process.isGated && world.cells[0].value === 0)) continue;
    fair.push((w) => {
      w.copies[copy] = { status: "running", entry, hasStarted: true };
      w.lives.push({ copy, entry, began: w.clock, events: [], replies: {}, isLeft: false });
    });
  }
  for (const [at, delay] of world.delays.entries()) {
    unfair.push((w) => {
      w.clock += delay;
      w.delays.splice(at, 1);
    });
  }
  for (const at of world.strays.keys()) unfair.push((w) => land(w, w.strays.splice(at, 1)[0]));

  const isBusy = (life: Life) => where(life).waits.some(({ kind }) => kind === "call" || kind === "choose");
  const timerOf = (life: Life): Pending | undefined =>
    where(life).uncaught
      ? undefined
      : where(life)
          .waits.filter(({ kind }) => kind === "sleep")
          .sort((a, b) => a.due - b.due)[0];

  for (const [at, life] of world.lives.entries()) {
    const { waits, ending, uncaught } = where(life);
    const kill: Step = (w) => {
      w.lives.splice(at, 1);
      for (const wait of waits) if (wait.kind === "call" && !(wait.id in life.replies)) w.strays.push(wait);
    };
    const conclude = (w: World, { answer, followsFailure }: Outcome) => {
      const isAgain = isError(answer) ? followsFailure : answer === RETRY;
      Object.assign(
        w.copies[life.copy],
        isAgain ? { status: "waiting" } : { status: isError(answer) ? "failed" : "done", result: answer },
      );
    };
    const tell = (w: World, id: number, answer: Answer) => {
      w.lives[at].events.push([id, answer, w.clock]);
      delete w.lives[at].replies[id];
    };
    if (world.crashes > 0) {
      unfair.push((w) => {
        w.crashes--;
        kill(w);
        if (!life.isLeft) Object.assign(w.copies[life.copy], { status: "waiting", entry: "recover" });
      });
    }
    if (ending && !life.isLeft) {
      fair.push((w) => {
        w.lives[at].isLeft = true;
        conclude(w, ending);
      });
    } else if (uncaught) {
      fair.push((w) => {
        kill(w);
        if (!life.isLeft || !uncaught.followsFailure) conclude(w, uncaught);
      });
    }
    if (uncaught) continue;
    for (const wait of waits) {
      const { id } = wait;
      if (id in life.replies) fair.push((w) => tell(w, id, life.replies[id]));
      else if (wait.kind === "choose") for (const value of [0, 1]) fair.push((w) => tell(w, id, value));
      else if (wait.kind === "until" && world.cells[wait.service].value === wait.value)
        fair.push((w) => tell(w, id, wait.x));
      else if (wait.kind === "call") {
        fair.push((w) => Object.assign(w.lives[at].replies, { [id]: land(w, wait) }));
        for (const takesEffect of world.failures > 0 && wait.service === 0 && wait.method === failing
          ? [false, true]
          : []) {
          unfair.push((w) => {
            w.failures--;
            if (takesEffect) land(w, wait);
            w.lives[at].replies[id] = FAILURE;
          });
        }
      }
    }
    const timer = timerOf(life);
    if (!timer || (isBusy(life) && world.timeouts === 0)) continue;
    const isEarlier = (other: Life) => !isBusy(other) && (timerOf(other)?.due ?? Infinity) < timer.due;
    if (timer.due > world.clock && world.lives.some(isEarlier)) continue;
    (isBusy(life) ? unfair : fair).push((w) => {
      w.timeouts -= Number(isBusy(life));
      w.clock = Math.max(w.clock, timer.due);
      tell(w, timer.id, timer.x);
    });
  }
  return { fair, unfair };
}
