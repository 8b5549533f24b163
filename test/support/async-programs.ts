// Small random async programs as plain data, and each of them as a scenario of real async functions.
import { type ProcessContext, type Remote, scenario } from "rmc";
import { seeded } from "../../src/base/random.ts";

type Method = "get" | "set" | "add" | "take" | "stamp" | "ticket";

/** Each thread has one variable, `x`. A wait stores its answer there, and a call passes it. */
export type Wait =
  | { kind: "call"; service: number; method: Method }
  | { kind: "choose" }
  | { kind: "until"; service: number; value: number }
  | { kind: "sleep"; ms: number };

export type Statement =
  | Wait
  | { kind: "now" }
  | { kind: "all" | "race" | "ifOdd" | "try"; first: Statement[]; second: Statement[] }
  | { kind: "unawaited"; body: Statement[] };

export interface Process {
  copies: number;
  run: Statement[];
  recover?: Statement[];
  /** It starts once the first service is not 0. */
  isGated: boolean;
  /** It first takes a ticket, and if that is the first of all, it asks to be started again. */
  retries: boolean;
}

export interface Program {
  processes: Process[];
  crashes: number;
  timeouts: number;
  delays: number[];
  /** The method of the first service that may fail once. */
  failing?: Method;
}

export const RETRY = -1;
/** Every duration is a multiple of this. */
export const TICK = 5;
const START = Date.UTC(2025, 0, 1);

export function randomProgram(seed: number): Program {
  const random = seeded(seed);
  const pick = <T>(...options: T[]): T => options[random(options.length)];
  const used: Method[] = [];
  const [services, isTimed] = [pick(1, 1, 2), pick(true, false)];
  let waitsLeft = 0;
  const wait = (): Wait => {
    waitsLeft--;
    const [service, dice] = [random(services), random(12)];
    if (dice === 0) return { kind: "choose" };
    if (dice === 1) return { kind: "until", service, value: random(2) };
    if (dice < 5 && isTimed) return { kind: "sleep", ms: pick(10, 15, 25) };
    const method = pick<Method>("get", "set", "add", "add", "take", isTimed ? "stamp" : "set");
    if (service === 0) used.push(method);
    return { kind: "call", service, method };
  };
  const more = (): Statement[] => (waitsLeft > 0 && random(3) === 0 ? [statement()] : []);
  // A thread begins with a wait, so that the order of microtasks decides nothing.
  const thread = (): Statement[] => [wait(), ...more()];
  const statement = (): Statement => {
    const kind = pick("wait", "wait", "all", "race", "ifOdd", "try", "unawaited", isTimed ? "now" : "wait");
    if (kind === "now") return { kind: "now" };
    if (kind === "unawaited") return { kind: "unawaited", body: thread() };
    if (kind === "try" && isTimed) return { kind, first: thread(), second: [{ kind: "now" }] };
    if (kind === "ifOdd" || kind === "try") return { kind, first: thread(), second: more() };
    return (kind === "all" || kind === "race") && waitsLeft > 1 ? { kind, first: thread(), second: thread() } : wait();
  };
  const body = (waits: number): Statement[] => {
    const statements: Statement[] = [];
    for (waitsLeft = waits; waitsLeft > 0; ) statements.push(statement());
    return isTimed && random(3) === 0 ? [...statements, { kind: "now" }] : statements;
  };
  const shape = pick(
    [[2, 2]],
    [
      [1, 3],
      [1, 1],
    ],
    [
      [1, 2],
      [1, 2],
    ],
    [
      [1, 2],
      [1, 2],
    ],
    [
      [1, 2],
      [2, 1],
    ],
  );
  const processes = shape.map(([copies, waits], at) => ({
    copies,
    run: body(waits),
    recover: random(3) === 0 ? body(1) : undefined,
    isGated: at > 0 && random(5) === 0,
    retries: random(7) === 0,
  }));
  return {
    processes,
    crashes: pick(0, 0, 1),
    timeouts: pick(0, 1, 1, 2),
    delays: isTimed && random(3) === 0 ? [20] : [],
    failing: random(3) === 0 ? pick(...used) : undefined,
  };
}

const ticks = (): number => (Date.now() - START) / TICK;

class Cell {
  value = 0;
  tickets = 0;
  get() {
    return this.value;
  }
  set(x: number) {
    this.value = x % 3;
    return x;
  }
  add() {
    this.value = (this.value + 1) % 3;
    return this.value;
  }
  take() {
    if (this.value === 0) throw new Error("empty");
    return --this.value;
  }
  stamp() {
    this.value = ticks();
    return 0;
  }
  ticket() {
    this.tickets = Math.min(this.tickets + 1, 2);
    return this.tickets;
  }
}

type Cells = { a: Cell; b: Cell };
type Clients = { readonly a: Remote<Cell>; readonly b: Remote<Cell> };

async function execute(
  body: Statement[],
  start: number,
  cells: Clients,
  context: ProcessContext<Cells>,
): Promise<number> {
  let x = start;
  const inner = (statements: Statement[]) => execute(statements, x, cells, context);
  for (const step of body) {
    if (step.kind === "call") x = await (step.service ? cells.b : cells.a)[step.method](x);
    else if (step.kind === "choose") x = await context.choose(0, 1);
    else if (step.kind === "until") await context.until((s) => (step.service ? s.b : s.a).value === step.value);
    else if (step.kind === "sleep") await new Promise((wake) => setTimeout(wake, step.ms));
    else if (step.kind === "now") x = ticks();
    else if (step.kind === "unawaited") void inner(step.body);
    else if (step.kind === "ifOdd") x = await inner(x % 2 ? step.first : step.second);
    else if (step.kind === "race") x = await Promise.race([inner(step.first), inner(step.second)]);
    else if (step.kind === "try") x = await inner(step.first).catch(() => inner(step.second));
    else {
      const [first, second] = await Promise.all([inner(step.first), inner(step.second)]);
      x = first + 2 * second;
    }
  }
  return x;
}

export function scenarioOf({ processes, failing, ...bounds }: Program) {
  const specOf = ({ copies, run, recover, isGated, retries }: Process) => {
    const entry = (body: Statement[]) => async (cells: Clients, context: ProcessContext<Cells>) => {
      const ticket = retries ? await cells.b.ticket() : 0;
      const x = await execute(body, context.copy + 1, cells, context);
      return ticket === 1 ? RETRY : x;
    };
    return {
      copies,
      run: entry(run),
      recover: recover && entry(recover),
      when: isGated ? (s: { a: { value: number } }) => s.a.value !== 0 : undefined,
      retryIf: (result: number) => result === RETRY,
    };
  };
  return scenario<Cells, Record<string, number>>({
    services: { a: () => new Cell(), b: () => new Cell() },
    processes: Object.fromEntries(processes.map((process, at) => [`p${at}`, specOf(process)])),
    failures: failing ? { [`a.${failing}`]: 1 } : {},
    ...bounds,
  });
}
