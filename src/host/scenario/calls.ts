// The calls that processes make, each kept once.
import type { Datum, ServiceCall } from "../../model/scenario/code.ts";
import type { Plan } from "../../model/scenario/plan.ts";
import { type Data, outgoing } from "./data.ts";
import type { Keeper, KeeperRequest } from "./driver.ts";

export class CallTable {
  private readonly known = new Map<string, ServiceCall>();
  private readonly plan: Plan;
  private readonly data: Data;
  private readonly keepers: ReadonlyMap<number, Keeper>;

  constructor(plan: Plan, data: Data, keepers: ReadonlyMap<number, Keeper>) {
    this.plan = plan;
    this.data = data;
    this.keepers = keepers;
  }

  madeTo(service: number, method: string, args: Datum): ServiceCall {
    const call = this.intern(service, method, args);
    const keeper = this.keepers.get(service);
    if (call.session || !keeper) return call;
    const { reset, late, linger } = keeper.sessionOf({ method, args: args.copy() as unknown[] });
    const own = (request: KeeperRequest): ServiceCall => this.own(service, request);
    return Object.assign(call, {
      session: { reset: own(reset), late: late && own(late), linger: linger && own(linger) },
    });
  }

  hangUpsOf(caller: string): ServiceCall[] {
    return [...this.keepers].map(([service, keeper]) => this.own(service, keeper.hangUpOf(caller)));
  }

  private own(service: number, { method, args }: KeeperRequest): ServiceCall {
    return this.intern(service, method, this.data.of(outgoing(args)));
  }

  private intern(service: number, method: string, args: Datum): ServiceCall {
    const name = `${this.plan.services[service].name}.${method}`;
    const key = `${args.id} ${name}`;
    const call = this.known.get(key) ?? { id: this.known.size, service, method, name, args };
    this.known.set(key, call);
    return call;
  }
}
