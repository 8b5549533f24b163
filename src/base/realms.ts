/**
 * `instanceof` for a built-in class, in any realm. Jest gives a test its own Set, Promise and Error, while Node's
 * modules and `structuredClone` go on making the outer ones.
 */
export function isA<T>(
  value: unknown,
  type: (abstract new (...args: never[]) => unknown) & { prototype: T },
): value is T {
  if (typeof value !== "object") return false;
  if (value instanceof Object) return value instanceof type;
  return Object.prototype.toString.call(value) === `[object ${type.name}]`;
}
