// The world outside a graph: the person who answers its questions, and the receiver of its effects.
import type { Writer } from "./checkpoints.ts";

export interface Asked {
  /** The interrupt's id, or for a static breakpoint the checkpoint's. */
  readonly id: string;
  /** The interrupt's value, or `{ before: node }`. */
  readonly question: unknown;
  /** For a static breakpoint: a question for each node that waits there. One answer is for them all. */
  readonly breakpoints?: readonly unknown[];
  /** Missing until the person has made up their mind. */
  approved?: boolean;
}

export class Questions {
  readonly asked: Asked[] = [];

  /** A question that is shown again is not answered again. */
  ask(questions: readonly Asked[]): void {
    this.asked.push(...questions.filter(({ id }) => !this.asked.some((other) => other.id === id)));
  }

  look(number: number): Asked {
    return this.asked[number];
  }

  /** The first decision stands. */
  decide(number: number, approved: boolean): Asked {
    this.asked[number].approved ??= approved;
    return this.asked[number];
  }
}

export interface Fired {
  readonly name: string;
  readonly about?: unknown;
  readonly key?: string;
}

/** What goes with a call of an effect, beside what the user said of it. */
export interface Sender {
  readonly node: string | undefined;
  /** If the guard is in use: its key for the effect, and who sends it. */
  readonly guarded?: readonly [key: string, ...Writer];
}

/** Each effect is a method, which `receiverOf` adds. */
export class Receiver {
  readonly fired: Fired[] = [];
  /** The guard's keys of those that arrived. */
  private readonly arrived: string[] = [];
  /** For each caller, the first life whose calls can still arrive. */
  private fences: readonly (number | undefined)[] = [];

  /** An operator is truthful, so they answer only once no dead life's call can arrive any more. */
  investigate(key: string, lives: readonly (number | undefined)[]): boolean {
    this.fences = lives.map((life, caller) => Math.max(life ?? 0, this.fences[caller] ?? 0));
    return this.arrived.includes(key);
  }

  receive(effect: Fired, { guarded }: Sender): void {
    if (guarded && guarded[2] < (this.fences[guarded[1]] ?? 0)) return;
    if (guarded && !this.arrived.includes(guarded[0])) this.arrived.push(guarded[0]);
    const isRepeat =
      effect.key !== undefined && this.fired.some(({ name, key }) => name === effect.name && key === effect.key);
    if (!isRepeat) this.fired.push(effect);
  }
}

export const RECEIVER_MEMBERS = [
  "fired",
  "arrived",
  "fences",
  "investigate",
  "receive",
  "constructor",
  "__proto__",
  "then",
];

export function receiverOf(names: readonly string[]): new () => Receiver {
  class WithEffects extends Receiver {}
  for (const name of names) {
    Reflect.set(WithEffects.prototype, name, function (this: Receiver, details: object, sender: Sender) {
      this.receive({ name, ...details }, sender);
    });
  }
  return WithEffects;
}
