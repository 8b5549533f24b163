import { isA } from "../../base/realms.ts";
import { isPlainObject } from "../../base/show.ts";

/**
 * What a value from outside the state held at one time. It sees into plain objects, collections and dates. Of a class's
 * instance it sees only the public fields that had a value, and no instance within, since the rest is often a cache.
 */
export class Snapshot {
  private readonly contents = new Map<object, unknown[]>();

  constructor(value: unknown) {
    for (const pending = [{ value, isInInstance: false }]; pending.length > 0; ) {
      const { value: next, isInInstance } = pending.pop() as (typeof pending)[number];
      if (typeof next !== "object" || next === null || this.contents.has(next)) continue;
      if (isInInstance && isInstance(next)) continue;
      const content = contentOf(next);
      this.contents.set(next, content);
      for (const part of content) pending.push({ value: part, isInInstance: isInInstance || isInstance(next) });
    }
  }

  get isEmpty(): boolean {
    return this.contents.size === 0;
  }

  /** Puts back whatever has changed since, and says whether anything had. */
  restore(): boolean {
    let changed = false;
    for (const [container, was] of this.contents) {
      const now = contentOf(container, was);
      if (now.length === was.length && now.every((part, index) => Object.is(part, was[index]))) continue;
      refill(container, was);
      changed = true;
    }
    return changed;
  }
}

function isInstance(value: object): boolean {
  const isCollection = isSequence(value) || isA(value, Set) || isA(value, Map);
  return !isCollection && !isA(value, Date) && !isPlainObject(value);
}

/** An array, or a typed one. */
function isSequence(value: object): value is unknown[] {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** The members of an array or a Set. For a Map or an object, each key and then its value. No getter is called. */
function contentOf(container: object, was?: readonly unknown[]): unknown[] {
  if (isSequence(container) || isA(container, Set)) return [...container];
  if (isA(container, Date)) return [container.getTime()];
  if (isA(container, Map)) return [...container].flat();
  const content: unknown[] = [];
  const isPlain = isPlainObject(container);
  for (const key of isPlain || !was ? Object.keys(container) : was.filter((_, at) => at % 2 === 0)) {
    const field = Object.getOwnPropertyDescriptor(container, key as string);
    const counts = isPlain || (field?.value !== undefined && !String(key).startsWith("_"));
    if (field && "value" in field && counts) content.push(key, field.value);
  }
  return content;
}

function refill(container: object, content: readonly unknown[]): void {
  if (isSequence(container)) {
    Reflect.set(container, "length", content.length);
    Object.assign(container, content);
  } else if (isA(container, Date)) {
    container.setTime(content[0] as number);
  } else if (isA(container, Set)) {
    container.clear();
    for (const member of content) container.add(member);
  } else if (isA(container, Map)) {
    container.clear();
    for (let at = 0; at < content.length; at += 2) container.set(content[at], content[at + 1]);
  } else {
    const now = isPlainObject(container) ? contentOf(container) : [];
    for (let at = 0; at < now.length; at += 2) Reflect.deleteProperty(container, now[at] as string);
    for (let at = 0; at < content.length; at += 2) Reflect.set(container, content[at] as string, content[at + 1]);
  }
}
