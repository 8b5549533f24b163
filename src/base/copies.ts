// One program may load several copies of rmc: the ES module build through `import`, and the other through `require`.

/** The value that every copy has under this name. The first to ask makes it. */
export function sharedByCopies<T>(name: string, make: () => T): T {
  const holder = globalThis as Record<symbol, T | undefined>;
  const key = Symbol.for(`rmc.${name}`);
  holder[key] ??= make();
  return holder[key];
}

/** Makes `instanceof type` true for the instances of every copy's class of this name. */
export function recogniseCopies(type: { readonly prototype: object }, name: string): void {
  const mark = Symbol.for(`rmc.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: object, value: unknown): boolean {
      // A subclass inherits this method, but not the name.
      return this === type ? mark in Object(value) : Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}
