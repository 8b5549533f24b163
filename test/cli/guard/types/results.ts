import type { GuardedRun } from "rmc/guard";
import { effect } from "rmc/langgraph";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

/** Compiles only if the value has exactly that type. */
declare function has<Wanted>(): <Found>(value: Found, ...same: Same<Found, Wanted> extends true ? [] : [never]) => void;
declare const run: GuardedRun<unknown>;

has<{ at: string; cents: string }>()(await run.effect("a", async () => ({ at: new Date(), cents: 1n })));
has<[string, number[]][]>()(await run.effect("b", () => new Map([["ids", new Set([1])]])));
has<{ id: string }>()(await effect("c", () => ({ id: "ch_1", refund() {} })));
has<(number | null)[]>()(await effect("d", () => [1, undefined]));
has<{ note?: string } | null>()(await effect("e", (): { note?: string } | null => null));

const reply = await effect("f", () => new Response());
has<number>()(reply.status);
// @ts-expect-error: its methods are gone.
reply.json();
// @ts-expect-error: it is a string.
has<Date>()(await effect("g", () => new Date()));
