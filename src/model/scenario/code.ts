// What the rules of a scenario need to know of its code, which the host runs. Equal things are the same object.
import type { Predicate } from "../definition.ts";
import type { EntryName } from "./plan.ts";

/** Data that was copied out of the user's code. */
export interface Datum {
  readonly id: number;
  /** A new copy. */
  copy(): unknown;
}

export interface ServiceCall {
  readonly id: number;
  /** Its position among the plan's services. */
  readonly service: number;
  readonly method: string;
  /** Such as "card.charge". */
  readonly name: string;
  readonly args: Datum;
  /** Present if it is made over a connection, for which the service holds things such as locks. */
  readonly session?: {
    /** Ends that connection, as a failure of the call does. */
    readonly reset: ServiceCall;
    /** What may still land after a crash has ended it, if anything. */
    readonly late: ServiceCall | undefined;
    /** Present if `late` needs what the connection holds. It keeps that open past the life, until `late` or `reset`. */
    readonly linger: ServiceCall | undefined;
  };
}

/** How a call, or a process, came out. */
export interface Reply {
  readonly id: number;
  readonly threw: boolean;
  readonly value: Datum;
}

/** Something that a process waits for. It stays the same object for as long as it lasts. `at` is the user's line. */
export type Wait = { readonly at: string | undefined } & (
  | { readonly kind: "call"; readonly call: ServiceCall }
  | { readonly kind: "choice"; readonly options: readonly string[] }
  | { readonly kind: "until" }
  /** A job on Node's thread pool, such as a hash. */
  | { readonly kind: "work" }
  | { readonly kind: "timer"; readonly due: number; readonly length: number }
);

/** Where one life of a process stands after the replies that it has had. */
export interface LifeHistory {
  readonly id: number;
  /** How many replies and timers that is. */
  readonly length: number;
  readonly waits: readonly Wait[];
  /** What its function gave. Calls and timers that it left behind go on. */
  readonly ending?: Reply & { readonly wantsRetry: boolean; readonly at: string | undefined };
  /** An error that nothing caught, outside its function. That ends it, as it would end Node. */
  readonly uncaught?: Reply & { readonly at: string | undefined };
  /** Whether its last step read the clock. */
  readonly readsClock: boolean;
  /** Whether it has drawn a random value or set a timer, so that its next life cannot be a mere repeat. */
  readonly isUnique: boolean;
  readonly sawFailure: boolean;
  /** Whether it has sent any call but those that the plan lists as `reads`. */
  readonly hasActed: boolean;
  /** Whether any such call has had its reply. */
  readonly hasTakenEffect: boolean;
  /** Whether it has made the adapter's `claimsBy` call, is not making it again, and has yet to take effect. */
  readonly isClaiming: boolean;
  /** The services that it has had a reply from. */
  readonly heard: readonly number[];
  /** The calls that end its connections, which land as the life ends. */
  readonly hangUps: readonly ServiceCall[];
}

export interface ServiceState {
  readonly id: number;
}

export interface Landing {
  readonly state: ServiceState;
  readonly reply: Reply;
  /** The call cannot land yet. With a `cut`, that is only for a limit of rmc's, which that sentence gives. */
  readonly waits?: { readonly cut?: string };
}

/** Where a condition finds the state. Each function is called only when the condition reads that part. */
export interface Surroundings {
  service(index: number): ServiceState;
  processes(name: string): readonly { readonly status: string; readonly result: Datum | undefined }[];
  clock(): number;
}

/** Each method throws `NotReady` if it has to run async code, and a `ModelError` if that code misbehaved. */
export interface RealCode {
  /** How often a process's function has been called. */
  readonly runs: number;
  /** The reply of a call that is made to fail. */
  failureOf(call: ServiceCall): Reply;
  initialServices(): readonly ServiceState[];
  serviceById(id: number): ServiceState;
  land(state: ServiceState, call: ServiceCall, clock: number): Landing;
  /** The first step of a life. `process` is a position in the plan, and `life` seeds its random values. */
  begin(process: number, entry: EntryName, life: number, clock: number): LifeHistory;
  /** One more step: a call's reply, the number of a choice's option, or 0 to end any other wait. */
  resume(history: LifeHistory, wait: Wait, answer: Reply | number, clock: number): LifeHistory;
  /** The condition that a history waits for. */
  conditionOf(history: LifeHistory, wait: Wait): (state: unknown) => unknown;
  /** Calls the user's function on a read-only state. `owner` names it in errors. */
  read<T>(surroundings: Surroundings, owner: string, reader: (state: unknown) => T): T;
  /** Has the audit make sure that nothing which a predicate captured has changed. */
  watch(predicate: Predicate): void;
  /** A service's fields, or any copied value, as plain data for a trace. */
  plain(value: ServiceState | Datum): unknown;
  /** Runs `work` with the sandbox up, which otherwise goes up and down for each piece of code. */
  sandboxed<T>(work: () => Promise<T>): Promise<T>;
  /** Runs everything again in another order, a slice at a time. Each slice throws if anything comes out differently. */
  audit(): AsyncGenerator<void>;
  /** From now on one path is being followed, so its code runs once and its logging shows. */
  follow(): void;
  tally(): Tally;
  /** Gives up whatever is held outside this process, such as a scratch database. */
  close(): Promise<void>;
}

/** What has run so far. */
export interface Tally {
  /** Distinct histories of each process, and distinct states of each service, in the plan's order. */
  readonly histories: readonly number[];
  readonly states: readonly number[];
  /** Who first read the clock, if anyone has. */
  readonly clockReader: string | undefined;
  /** Names that a condition read, and that no state of that service has, such as `card.chargs`. */
  readonly misreads: readonly string[];
}
