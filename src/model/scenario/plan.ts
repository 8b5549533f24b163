// A scenario once it is checked, with every default filled in.
import { messageOf } from "../../base/errors.ts";
import { checkOptions, durationOption, wholeNumber } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { requireFunction } from "../callbacks.ts";
import { declaredAt, PROPERTIES_CHAINED } from "../declaration.ts";
import type { Predicate } from "../definition.ts";
import type { ScenarioBounds } from "./spec.ts";

/** What an adapter says of one write. */
export interface WriteKind {
  readonly group: string;
  /** Whether it may wait for the rest of its group. One that may not must land before those that may are flushed. */
  readonly isDeferred: boolean;
  /** Two writes are rivals if they have the same `slot`, and differ in `content`. */
  readonly slot: string;
  readonly content: string;
}

/** The key under which the function of one of rmc's own services, such as `postgres()`, has its `ServiceDriver`. */
export const DRIVER = Symbol.for("rmc.driver");

/** As much of a driver as the rules need. The host knows the rest. */
export interface ServiceDriver {
  /** A call and its reply, in short. `answer` follows `subject` directly. */
  describe(method: string, args: readonly unknown[], reply: unknown): { subject: string; answer: string };
}

/** Only an adapter sets what follows `driver`, since only it knows when that loses nothing. */
export interface ServicePlan {
  readonly name: string;
  readonly make: () => unknown;
  readonly driver?: ServiceDriver;
  /** Its replies arrive as its calls land. */
  readonly isPrompt?: boolean;
  /** Those of its `reads` that never change it. */
  readonly queries?: readonly string[];
  /** Whether a method always replies with nothing. */
  readonly isVoid?: (method: string) => boolean;
  /** No timer beats its calls. */
  readonly isInstant?: boolean;
  /** For write-behind.ts. It gives nothing for a read. */
  readonly kindOfWrite?: (method: string, args: readonly unknown[]) => WriteKind | undefined;
  /** Methods whose calls do no harm if they are lost or repeated, so that a crash need not leave their calls in flight. */
  readonly reads?: readonly string[];
  /** The part of its data that traces show, if any. By default, all of it. */
  readonly shown?: (data: unknown) => unknown;
}

export type EntryName = "run" | "recover";

/** One copy of a process. */
export interface ProcessPlan extends Readonly<Record<EntryName, (services: object, context: object) => unknown>> {
  readonly name: string;
  readonly copy: number;
  /** Such as "handler 0", or the name alone if there is one copy. */
  readonly label: string;
  readonly when?: Predicate;
  readonly retryIf?: (result: unknown) => unknown;
  readonly neverCrashes?: boolean;
  /**
   * It is a duplicate of another process, and need never start. The two are alike, so that one may as well be the first
   * to hear from this service, which each of them asks before it does anything else that matters.
   */
  readonly follows?: { readonly process: number; readonly service: number };
}

/** An adapter's own words for a call. A routine one is folded away in a story. */
export type Narrator = (
  call: string,
  args: readonly unknown[],
  reply: unknown,
) => { readonly text: string; readonly isRoutine?: boolean };

export interface Plan extends Required<ScenarioBounds> {
  readonly site: Error;
  readonly services: readonly ServicePlan[];
  readonly processes: readonly ProcessPlan[];
  /** In milliseconds. */
  readonly delays: readonly number[];
  /** What `process.env` holds for loaded code. */
  readonly env?: Readonly<Record<string, string>>;
  /** What loaded code gets in place of an import, by its name. */
  readonly modules?: Readonly<Record<string, ((services: object, context: object) => unknown) | URL>>;
  /** An adapter's, which the user did not write, and the bounds as its user gave them. */
  readonly adapter?: {
    readonly narrate: Narrator;
    readonly bounds: readonly string[];
    /**
     * The read with which a caller begins to take a lock by compare-and-swap. If another got in between, it would have
     * done nothing and would try later. So until it has acted or given up, only late and early landings come between.
     */
    readonly claimsBy?: string;
    /** What a process returns to be started again when it has left no mark, so that its next life can be a mere repeat. */
    readonly tryLater: string;
    /** Calls that a search should come to, each with the warning to give if it does not. */
    readonly expected: Readonly<Record<string, string>>;
    /** A bound of its own: a state that passes the test is not gone beyond. */
    readonly cut: { readonly when: Predicate; readonly reason: string };
  };
}

const BOUNDS = ["crashes", "failures", "timeouts", "delays", "maxSteps", "maxRetries"];
const MOST_PROCESSES = 100;
const MOST_DELAYS = 16;
const SYNONYMS = {
  actors: "processes",
  workers: "processes",
  tasks: "processes",
  mocks: "services",
  fakes: "services",
  environment: "env",
  stubs: "modules",
};
const PROCESS_SYNONYMS = {
  count: "copies",
  instances: "copies",
  replicas: "copies",
  onCrash: "recover",
  retry: "retryIf",
};

export function planOf(spec: unknown, site: Error): Plan {
  const { owner, refuse } = declaredAt(site, "scenario");
  if (!isPlainObject(spec)) throw refuse(`scenario needs { services, processes }; got ${show(spec)}.`);
  const known = ["services", "processes", "env", "modules", ...BOUNDS];
  checkOptions(spec, { owner, refuse, known, synonyms: SYNONYMS, elsewhere: PROPERTIES_CHAINED });
  const named = (option: string, example: string): [string, unknown][] => {
    if (isPlainObject(spec[option])) return Object.entries(spec[option]);
    throw refuse(`\`${option}\` must be an object, as in ${example}; got ${show(spec[option])}.`);
  };

  const services = named("services", "{ db: () => new FakeDb() }").map(([name, make]): ServicePlan => {
    if (name === "processes" || name.includes(".")) throw refuse(`A service cannot be called ${show(name)}.`);
    if (typeof make === "function")
      return { name, make: make as ServicePlan["make"], driver: Reflect.get(make, DRIVER) };
    throw refuse(
      `The service ${show(name)} needs a function that makes it, as in () => new FakeDb(); got ${show(make)}.`,
    );
  });
  const declared = named("processes", "{ handler: { run: ({ db }) => handle(db) } }");
  const processes = declared.flatMap(([name, process]) => copiesOf(name, process, site));
  if (processes.length === 0) throw refuse("A scenario needs at least one process.");
  if (processes.length > MOST_PROCESSES) {
    throw refuse(`There are ${processes.length} copies of processes; the limit is ${MOST_PROCESSES}.`);
  }
  const twin = processes.find(({ label }, at) => processes.findIndex((other) => other.label === label) !== at);
  if (twin) throw refuse(`Two processes would both be called ${show(twin.label)}. Rename one.`);
  const entriesOf = (option: string, type: string, example: string): Record<string, never> => {
    const entries = spec[option] === undefined ? [] : named(option, example);
    const [name, value] =
      entries.find(([, each]) => typeof each !== type && !(option === "modules" && each instanceof URL)) ?? [];
    if (name === undefined) return Object.fromEntries(entries) as Record<string, never>;
    throw refuse(`${show(name)} in \`${option}\` must be a ${type}, as in ${example}; got ${show(value)}.`);
  };
  const env = entriesOf("env", "string", '{ STRIPE_KEY: "sk_test_1" }');
  const modules = entriesOf("modules", "function", '{ "@/lib/email": ({ mail }) => ({ send: mail.send }) }');
  return { site, services, processes, env, modules, ...checkedBounds(spec, site) };
}

function copiesOf(name: string, process: unknown, site: Error): ProcessPlan[] {
  const { owner, refuse } = declaredAt(site, `the process ${show(name)}`);
  const known = ["run", "copies", "recover", "when", "retryIf"];
  checkOptions(process, { owner, refuse, known, synonyms: PROCESS_SYNONYMS, hint: "Write { run: (services) => … }." });
  const { run, recover = run, retryIf, when, copies = 1 } = process as ProcessPlan & { copies?: number };
  for (const [key, entry] of Object.entries({ run, recover })) {
    if (typeof entry !== "function") throw refuse(`\`${key}\` of ${owner} must be a function; got ${show(entry)}.`);
  }
  for (const [key, test] of Object.entries({ when, retryIf })) {
    if (test !== undefined) requireFunction(test, `\`${key}\` of ${owner}`, site);
  }
  const length = pointingAt(site, () => wholeNumber(`copies of ${owner}`, copies, 0, MOST_PROCESSES));
  const gate = when && { owner: `\`when\` of ${owner}`, site, test: when as unknown as Predicate["test"] };
  return Array.from({ length }, (_, copy) => {
    return { name, copy, label: length === 1 ? name : `${name} ${copy}`, run, recover, retryIf, when: gate };
  });
}

export function checkedBounds(spec: ScenarioBounds, site: Error): Omit<Plan, "site" | "services" | "processes"> {
  const { refuse } = declaredAt(site, "scenario");
  const { crashes = 0, failures = {}, timeouts = 1, delays = [], maxSteps = 100, maxRetries = 5 } = spec;
  if (!isPlainObject(failures)) {
    throw refuse(`\`failures\` must give a count for each call, as in { "card.charge": 1 }; got ${show(failures)}.`);
  }
  if (!Array.isArray(delays) || delays.length > MOST_DELAYS) {
    throw refuse(`\`delays\` must be an array of up to ${MOST_DELAYS} durations, as in ["31s"]; got ${show(delays)}.`);
  }
  return pointingAt(site, () => {
    for (const [call, count] of Object.entries(failures)) wholeNumber(`failures of ${show(call)}`, count, 0);
    return {
      crashes: wholeNumber("crashes", crashes, 0),
      failures,
      timeouts: wholeNumber("timeouts", timeouts, 0),
      delays: delays.map((delay) => wholeNumber("A delay", durationOption("A delay", delay), 1)),
      maxSteps: wholeNumber("maxSteps", maxSteps, 1, 100_000),
      maxRetries: wholeNumber("maxRetries", maxRetries, 0),
    };
  });
}

/** Gives a failed check of an option the line that declared it. */
export function pointingAt<T>(site: Error, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw declaredAt(site, "").refuse(messageOf(error));
  }
}
