// Each life that loads code has its own copy of every class. As a value leaves the life, the first copy that was seen
// stands for its class, so that equal values stay equal. As it comes back, it gets the life's own again.
import type { Flat } from "./flat.ts";
import { sourceOf } from "./hidden.ts";

export class ClassCopies {
  /** By a class's text and its ancestors'. All the lives of a scenario share it. */
  private readonly firsts: Map<string, object>;
  private readonly own = new Map<unknown, object>();

  constructor(firsts: Map<string, object>) {
    this.firsts = firsts;
  }

  outward(flat: Flat): Flat {
    return flat.map((token) => {
      if (!isPrototype(token)) return token;
      const text = lineageOf(token);
      const first = this.firsts.get(text) ?? token;
      this.firsts.set(text, first);
      this.own.set(first, token);
      return first;
    });
  }

  inward(flat: Flat): Flat {
    return this.own.size === 0 ? flat : flat.map((token) => this.own.get(token) ?? token);
  }
}

function isPrototype(token: unknown): token is object {
  return typeof token === "object" && token?.constructor?.prototype === token && Object.getPrototypeOf(token) !== null;
}

function lineageOf(prototype: object): string {
  const parent = Object.getPrototypeOf(prototype);
  return `${prototype.constructor.name} ${sourceOf(prototype.constructor)} ${isPrototype(parent) ? lineageOf(parent) : ""}`;
}
