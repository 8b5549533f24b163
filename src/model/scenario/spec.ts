// A scenario as the user writes it.
import type { DeepReadonly } from "../values/types.ts";

/** What `postgres` and `http` give. TypeScript would infer nothing from a generic call that gave a bare function. */
export type ServiceMaker<Made> = (() => Made) & { readonly "~made"?: never };

/** A service of which a process is handed something other than its methods, as a database is handed as a pool. */
export interface HandedAs<Client> {
  /** Only a type. */
  readonly "~client"?: Client;
}

/** A service as a process sees it: only its methods, and each of them async. */
export type Remote<T> = "~client" extends keyof T
  ? string extends keyof T
    ? Methods<T>
    : NonNullable<T["~client"]>
  : Methods<T>;

type Methods<T> = {
  readonly [K in keyof T as T[K] extends (...args: never) => unknown ? K : never]: T[K] extends (
    ...args: infer A
  ) => infer R
    ? (...args: A) => Promise<Awaited<R>>
    : never;
};

export interface ProcessStatus<R = unknown> {
  /** It is `waiting` before it starts, and again between a crash or a retry and its next start. */
  readonly status: "waiting" | "running" | "done" | "failed";
  /** What it returned, once it is `done`, or threw, if it has `failed`. */
  readonly result: R | undefined;
}

/** What a property reads: each service by name, and each copy of each process. */
export type ScenarioState<Services, Results> = Services & {
  processes: { [K in keyof Results]: ProcessStatus<Results[K]>[] };
};

type Test<Services> = (state: DeepReadonly<ScenarioState<Services, Record<string, unknown>>>) => boolean;

/** Tries each value in a run of its own. */
export type Choose = <const T extends readonly [unknown, ...unknown[]] | readonly unknown[]>(
  ...values: T
) => Promise<T[number]>;

export interface ProcessContext<Services = unknown> {
  /** Which copy of the process this is, from 0. */
  readonly copy: number;
  readonly choose: Choose;
  /** Waits until the condition is true. Another process may move before this one's next call lands. */
  readonly until: (condition: Test<Services>) => Promise<void>;
  /** A module of the application, evaluated afresh in each life. Type it as `load<typeof import("./route.ts")>(url)`. */
  readonly load: <Exports = Record<string, unknown>>(url: URL | string) => Promise<Exports>;
}

type Entry<Services, R> = (
  services: { readonly [K in keyof Services]: Remote<Services[K]> },
  context: ProcessContext<Services>,
) => R | Promise<R>;

/**
 * TypeScript types `retryIf` before it knows what `run` returns. Until then this takes any annotation, as a method
 * does, and being conditional it keeps an unannotated parameter from fixing every result as `unknown`.
 */
type ResultTest<R> = unknown extends R ? { test(result: unknown): boolean }["test"] : (result: R) => boolean;

export interface ProcessSpec<Services = unknown, R = unknown> {
  readonly run: Entry<Services, R>;
  /** How many run it, side by side or one after another. By default 1. */
  readonly copies?: number;
  /** What runs after a crash. By default `run`. */
  readonly recover?: Entry<Services, unknown>;
  /** It starts only once this is true. */
  readonly when?: Test<Services>;
  /** It starts again if this is true of what it returned, as in `(status: number) => status >= 500`. */
  readonly retryIf?: ResultTest<R>;
}

/** How much may go wrong in one run, and how long a run may be. */
export interface ScenarioBounds {
  /** A process loses its memory, runs no `finally`, and starts again. By default 0. */
  readonly crashes?: number;
  /** For `"service.method"`, how many calls may fail: before taking effect, or after it. */
  readonly failures?: Readonly<Record<string, number>>;
  /** How often a timer may fire while its process has a call in flight. By default 1. */
  readonly timeouts?: number;
  /** Durations, such as `["31s"]`. Each may pass once, at any point. */
  readonly delays?: readonly (string | number)[];
  /** The most replies and timers that one life of a process may take. By default 100. */
  readonly maxSteps?: number;
  /** How often a process may start again, beyond its crashes and failures. By default 5. */
  readonly maxRetries?: number;
}

/** The services, given what their functions return. */
export type ServicesOf<Made> = { [K in keyof Made]: Awaited<Made[K]> };

export interface ScenarioSpec<Made, Results> extends ScenarioBounds {
  /** What processes share, and what survives a crash. Each method is one atomic step. */
  readonly services: { readonly [K in keyof Made]: () => Made[K] };
  readonly processes: { readonly [K in keyof Results]: ProcessSpec<NoInfer<ServicesOf<Made>>, Results[K]> };
  /** All that `process.env` holds in loaded code. */
  readonly env?: Readonly<Record<string, string>>;
  /** By import name, what loaded code gets in place of a module. That is a file, or a function that gives the exports. */
  readonly modules?: Readonly<Record<string, Entry<NoInfer<ServicesOf<Made>>, object> | URL>>;
}
