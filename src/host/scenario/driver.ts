// What one of rmc's own services, such as a database or an HTTP host, can ask of a scenario and offer to it.
import type { ErrorCode } from "../../base/codes.ts";
import type { Plan, ServiceDriver } from "../../model/scenario/plan.ts";
import { currentSandbox } from "./sandbox.ts";
import type { StandIn } from "./stand-ins.ts";

/** One life of a process, as a driver sees it. */
export interface CallingLife {
  /** No two lives that overlap share it. */
  readonly id: string;
  readonly plan: Plan;
  /** Calls a service. It rejects if the call is made to fail, or its method throws. */
  send(service: number, method: string, args: unknown[], site?: Error): Promise<unknown>;
  /** A stack that leads to the user's line which caused the running code, if that is wanted. */
  site(): Error | undefined;
  /** Has `release` called once this life will never run again. */
  onDiscard(release: () => void): void;
  /** Ends the check with an error, even if the code catches it. `problem` follows the process's name. */
  fail(code: ErrorCode, problem: string): Error;
}

/** The life whose code is running, if any. */
export function currentCaller(): CallingLife | undefined {
  const tenant = currentSandbox()?.tenant;
  return tenant && "send" in tenant ? (tenant as unknown as CallingLife) : undefined;
}

/** By the end of a file's path in `node_modules`, what to do to its exports in loaded code. */
export type Patches = Readonly<Record<string, (exports: never) => void>>;

export interface HostDriver extends ServiceDriver {
  /** What a process is handed in place of the service's methods. */
  client?(service: number): object;
  readonly patches?: Patches;
  /** In place while the scenario's code runs. Drivers of one kind share the function. */
  readonly standIns?: () => StandIn[];
  /** Present if its states are its own affair, and not those of an object that the user makes. */
  readonly keeper?: (name: string) => Keeper;
}

/** Keeps the states of a service that has connections. It knows each by a number, and the first is 0. */
export interface Keeper {
  /** The methods that `failures` may name. */
  readonly methods: readonly string[];
  open(): Promise<void>;
  /** What a property reads. */
  view(state: number): object;
  /** It gives a promise only if it has to wait. */
  perform(state: number, request: KeeperRequest, clock: number): KeeperResult | Promise<KeeperResult>;
  /** The requests that stand for the `session` of a call. */
  sessionOf(request: KeeperRequest): { reset: KeeperRequest; late?: KeeperRequest; linger?: KeeperRequest };
  /** The request that closes every connection of a `CallingLife`. */
  hangUpOf(caller: string): KeeperRequest;
  /** Does some of its work again. Each promise rejects if that comes out differently. */
  audit(): Iterable<Promise<void>>;
  close(): Promise<void>;
}

export interface KeeperRequest {
  readonly method: string;
  readonly args: readonly unknown[];
}

export interface KeeperResult {
  readonly state: number;
  readonly reply?: unknown;
  readonly waits?: { readonly cut?: string };
  /** Whether it could differ at another time. */
  readonly hasReadClock?: boolean;
  /** Whether it seems to decide something by the time, and not only to record it. */
  readonly comparesClock?: boolean;
}

export function driverOf({ services }: Plan, service: number): HostDriver | undefined {
  return services[service].driver as HostDriver | undefined;
}

export function driversOf({ services }: Plan): HostDriver[] {
  return services.flatMap(({ driver }) => (driver as HostDriver | undefined) ?? []);
}
