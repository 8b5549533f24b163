import { isBag } from "../../../base/bags.ts";
import { isA } from "../../../base/realms.ts";

/** Is told of each read and write through an alias, before it happens. It may throw. */
export type AccessListener = (target: object, key: string | symbol, writes: boolean) => void;

const SET_WRITERS: readonly unknown[] = ["add", "delete", "clear"];

/** An object that acts as `value` does and shares its contents, but is not `===` to it. Nor is any object inside it. */
export function aliasOf(value: object, onlooker: AccessListener): object {
  const aliases = new Map<object, object>();
  const cover = (target: object): object => {
    const known = aliases.get(target);
    if (known) return known;
    const proxy = new Proxy(target, handler);
    aliases.set(target, proxy).set(proxy, proxy);
    return proxy;
  };
  const handler: ProxyHandler<object> = {
    get(target, key) {
      const isSet = isA(target, Set) || isBag(target);
      onlooker(target, key, isSet && SET_WRITERS.includes(key));
      const part: unknown = Reflect.get(target, key);
      // The methods of a Set refuse a proxy.
      if (typeof part === "function") return isSet && key !== "constructor" ? part.bind(target) : part;
      // A proxy must give a frozen object's own fields.
      return typeof part === "object" && part !== null && !Object.isFrozen(target) ? cover(part) : part;
    },
    set(target, key, part) {
      onlooker(target, key, true);
      return Reflect.set(target, key, part);
    },
    deleteProperty(target, key) {
      onlooker(target, key, true);
      return Reflect.deleteProperty(target, key);
    },
    preventExtensions(target) {
      onlooker(target, "", true);
      return Reflect.preventExtensions(target);
    },
  };
  return cover(value);
}
