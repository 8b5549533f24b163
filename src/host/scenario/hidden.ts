// Reads what JavaScript hides: `#private` fields, and the variables that a function has captured. V8's inspector can,
// within this thread and with no port.
import { type Runtime, Session } from "node:inspector";
import { types } from "node:util";
import { runInThisContext } from "node:vm";

export type Named = readonly (readonly [name: string, value: unknown])[];

const GROUP = "rmc-hidden";
/** Values pass to and from the inspector through this. */
const slot: { value?: unknown } = {};
let connection: { readonly session: Session; readonly slot: string } | undefined;

/** The variables that a function's text mentions and that it does not declare. For a bound one, what it is bound to. */
export function capturedBy(fn: object): Named {
  if (types.isProxy(fn)) return [];
  const words = new Set(sourceOf(fn).match(/(?<![\p{ID_Continue}$#]|[^.]\.)[\p{ID_Start}_$][\p{ID_Continue}$]*/gu));
  return inspecting(fn, ({ internalProperties = [] }) => {
    const bound = internalProperties.filter(({ name }) => /^\[\[(TargetFunction|BoundThis|BoundArgs)/.test(name));
    const scopes = internalProperties.find(({ name }) => name === "[[Scopes]]")?.value;
    const chain = Array.from((scopes ? fetched(scopes) : []) as ArrayLike<{ description: string; object: object }>);
    const variables = chain
      .filter(({ description }) => description !== "Global")
      .flatMap(({ object }) => Object.entries(object));
    // The innermost of each name is the one that the function sees.
    const seen = variables.filter(([name]) => words.delete(name));
    return [...seen, ...bound.map(({ name, value }) => [name, value && fetched(value)] as const)];
  });
}

const withoutPrivates = new WeakSet<object>();

/** Its `#private` fields, also where a compiler has turned them into WeakMaps. */
export function privatesOf(value: object): Named {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || withoutPrivates.has(prototype)) return [];
  const native = inspecting(value, (found) => {
    const { privateProperties = [] } = found as { privateProperties?: Runtime.PropertyDescriptor[] };
    return privateProperties.flatMap(({ name, value }) => (value ? [[name, fetched(value)] as const] : []));
  });
  const maps = weakMapsOf(prototype);
  if (native.length + maps.length === 0) withoutPrivates.add(prototype);
  return [...native, ...maps.filter(([, map]) => map.has(value)).map(([name, map]) => [name, map.get(value)] as const)];
}

const weakMaps = new WeakMap<object, (readonly [string, WeakMap<object, unknown>])[]>();

function weakMapsOf(prototype: object): (readonly [string, WeakMap<object, unknown>])[] {
  if (!weakMaps.has(prototype)) {
    const captured = new Map(functionsOf(prototype).flatMap(capturedBy));
    weakMaps.set(
      prototype,
      [...captured].filter((entry): entry is [string, WeakMap<object, unknown>] => types.isWeakMap(entry[1])),
    );
  }
  return weakMaps.get(prototype) ?? [];
}

/** The methods and accessors that an object has or inherits, apart from those that are built in. */
export function functionsOf(value: object | null): object[] {
  if (value === null) return [];
  const parts = Object.values(Object.getOwnPropertyDescriptors(value)).flatMap(({ value, get, set }) => [
    value,
    get,
    set,
  ]);
  const own = parts.filter(
    (part) =>
      typeof part === "function" && (part.name.startsWith("bound ") || !/\[native code\]\s*\}$/.test(sourceOf(part))),
  );
  return [...own, ...functionsOf(Object.getPrototypeOf(value))];
}

export function sourceOf(fn: object): string {
  return Function.prototype.toString.call(fn);
}

function inspecting<T>(value: object, read: (properties: Runtime.GetPropertiesReturnType) => T): T {
  connection ??= connect();
  slot.value = value;
  try {
    const { objectId } = onSlot("function () { return this.value; }").result;
    return read(post("Runtime.getProperties", { objectId, ownProperties: true }));
  } finally {
    slot.value = undefined;
    post("Runtime.releaseObjectGroup", { objectGroup: GROUP });
  }
}

function fetched({ objectId, value, unserializableValue }: Runtime.RemoteObject): unknown {
  onSlot("function (value) { this.value = value; }", [{ objectId, value, unserializableValue }]);
  return slot.value;
}

function onSlot(functionDeclaration: string, args: Runtime.CallArgument[] = []): Runtime.CallFunctionOnReturnType {
  return post("Runtime.callFunctionOn", {
    objectId: connection?.slot,
    functionDeclaration,
    arguments: args,
    objectGroup: GROUP,
  });
}

function connect(): NonNullable<typeof connection> {
  const session = new Session();
  session.connect();
  // The inspector sees Node's own global object, which under Jest is not this module's.
  const outer = runInThisContext("globalThis");
  outer[GROUP] = slot;
  const { result } = post<Runtime.EvaluateReturnType>(
    "Runtime.evaluate",
    { expression: `globalThis["${GROUP}"]` },
    session,
  );
  delete outer[GROUP];
  return { session, slot: result.objectId as string };
}

/** A session within the thread answers before `post` returns. */
function post<T>(method: string, params: object, session = connection?.session): T {
  let answer: [Error | null, unknown] = [null, undefined];
  session?.post(method, params, (error, result) => {
    answer = [error, result];
  });
  if (answer[0]) throw answer[0];
  return answer[1] as T;
}
