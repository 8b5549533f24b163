// Shows a state to a property, a `when` or an `until`, and holds it to reading that and nothing else.
import { types } from "node:util";
import { mutatedBy } from "../../model/callbacks.ts";
import { ModelError } from "../../model/model-error.ts";
import type { Surroundings } from "../../model/scenario/code.ts";
import type { Plan } from "../../model/scenario/plan.ts";
import { isProbe } from "../../model/strict-reads.ts";
import { Sandbox } from "./sandbox.ts";
import type { Services, StoredState } from "./services.ts";
import { withClockAndDice } from "./stand-ins.ts";

export class StateReader {
  /** For each service, the names that were read and were not there. */
  readonly missed: Set<string>[];
  private readonly plan: Plan;
  private readonly services: Services;
  private readonly names: readonly string[];

  constructor(plan: Plan, services: Services) {
    this.plan = plan;
    this.services = services;
    this.missed = plan.services.map(() => new Set());
    this.names = [...new Set(plan.processes.map(({ name }) => name))];
  }

  read<T>(surroundings: Surroundings, owner: string, reader: (state: unknown) => T): T {
    const { site } = this.plan;
    const shown = new Map<object, StoredState>();
    let fault: ModelError | undefined;
    const refuse = (problem: string): void => {
      fault ??= new ModelError("bad-model", `${owner} ${problem}`, site);
    };
    const service = (index: number): object => {
      const stored = surroundings.service(index) as StoredState;
      const instance = this.services.instanceOf(stored);
      shown.set(instance, stored);
      return this.watched(instance, index, refuse);
    };
    const copies = (name: string): object[] =>
      surroundings.processes(name).map(({ status, result }) => ({ status, result: result?.copy() }));
    const state = lazily([
      ...this.plan.services.map(({ name }, index): [string, () => unknown] => [name, () => service(index)]),
      ["processes", () => lazily(this.names.map((name) => [name, () => copies(name)]))],
    ]);

    const onOther = (): void => refuse("may only read the state and the clock.");
    const sandbox = new Sandbox({ onHazard: onOther, onTimer: onOther, onUncaught() {} }, 0);
    try {
      const answer = withClockAndDice(() => sandbox.enter(surroundings.clock, () => reader(state)));
      if (sandbox.draws > 0) refuse("depends on chance. To try several values, call `choose` in a process.");
      if (fault) throw fault;
      for (const [instance, stored] of shown) if (!this.services.isIn(instance, stored)) throw mutatedBy(owner, site);
      return answer;
    } catch (error) {
      throw fault ?? error;
    } finally {
      sandbox.leave();
    }
  }

  /** A promise counts as true, so an async method must not pass for a condition's answer. */
  private watched(instance: object, index: number, refuse: (problem: string) => void): object {
    return new Proxy(instance, {
      get: (target, key) => {
        if (!(key in target) && !isProbe(key)) this.missed[index].add(String(key));
        const value: unknown = Reflect.get(target, key);
        if (typeof value !== "function" || key === "constructor" || Object.isFrozen(target)) return value;
        return (...args: unknown[]) => {
          const result: unknown = value.apply(target, args);
          if (!types.isPromise(result)) return result;
          result.catch(() => {});
          refuse(`calls ${this.plan.services[index].name}.${String(key)}, which is async. Read the service's fields.`);
        };
      },
    });
  }
}

/** An object whose fields are worked out when they are first read. */
function lazily(fields: readonly (readonly [string, () => unknown])[]): object {
  const object = {};
  for (const [name, make] of fields) {
    let value: unknown;
    Object.defineProperty(object, name, { enumerable: true, get: () => (value ??= make()) });
  }
  return Object.freeze(object);
}
