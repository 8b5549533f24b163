// The person who settles the guard's doubts, by asking the receiver what really happened.
import { GuardError } from "../../guard/errors.ts";
import { listEffects, resolveEffect } from "../../guard/operator.ts";
import type { AdapterContext } from "../../host/scenario/life.ts";
import type { Remote } from "../../model/scenario/spec.ts";
import { CallerStore, type GuardRows } from "./guard-rows.ts";
import type { Receiver } from "./world.ts";

export const wantsOperator = (state: unknown): boolean => (state as { guard: GuardRows }).guard.wantsOperator;

/** While a claim is held, its open effects count as running. */
export const mayOperate = (state: unknown): boolean =>
  wantsOperator(state) && !(state as { guard: GuardRows }).guard.holder;

/** One round. `number` is the operator's place among the processes. */
export async function operate(services: object, { life, until }: AdapterContext, number: number): Promise<void> {
  const { guard, effects } = services as { guard: Remote<GuardRows>; effects: Remote<Receiver> };
  if (life > 0) await until(mayOperate);
  const store = new CallerStore(guard, [number, life]);
  store.hasWritten = true;
  for (const { key, status } of await listEffects(store)) {
    if (status !== "in-doubt") continue;
    const happened = await effects.investigate(key, await guard.presentLives());
    // It is refused if the effect's own result has come in meanwhile.
    await resolveEffect(store, key, { happened }).catch((error: unknown) => {
      if (!(error instanceof GuardError)) throw error;
    });
  }
  await guard.callOperator(false);
}
