import { isPlainObject } from "../show.ts";

/** What a value from outside the state held at one time. It sees into plain objects, arrays, Sets and Maps. */
export class Snapshot {
  private readonly contents = new Map<object, unknown[]>();

  constructor(value: unknown) {
    for (const pending = [value]; pending.length > 0; ) {
      const next = pending.pop();
      if (!isContainer(next) || this.contents.has(next)) continue;
      const content = contentOf(next);
      this.contents.set(next, content);
      for (const part of content) pending.push(part);
    }
  }

  get isEmpty(): boolean {
    return this.contents.size === 0;
  }

  /** Puts back whatever has changed since, and says whether anything had. */
  restore(): boolean {
    let changed = false;
    for (const [container, was] of this.contents) {
      const now = contentOf(container);
      if (now.length === was.length && now.every((part, index) => Object.is(part, was[index]))) continue;
      refill(container, was);
      changed = true;
    }
    return changed;
  }
}

function isContainer(value: unknown): value is object {
  return Array.isArray(value) || value instanceof Set || value instanceof Map || isPlainObject(value);
}

/** The members of an array or a Set. For a Map or an object, each key and then its value. No getter is called. */
function contentOf(container: object): unknown[] {
  if (Array.isArray(container) || container instanceof Set) return [...container];
  if (container instanceof Map) return [...container].flat();
  const content: unknown[] = [];
  for (const key of Object.keys(container)) {
    const field = Object.getOwnPropertyDescriptor(container, key) as PropertyDescriptor;
    if ("value" in field) content.push(key, field.value);
  }
  return content;
}

function refill(container: object, content: readonly unknown[]): void {
  if (Array.isArray(container)) {
    container.length = content.length;
    Object.assign(container, content);
  } else if (container instanceof Set) {
    container.clear();
    for (const member of content) container.add(member);
  } else if (container instanceof Map) {
    container.clear();
    for (let at = 0; at < content.length; at += 2) container.set(content[at], content[at + 1]);
  } else {
    const now = contentOf(container);
    for (let at = 0; at < now.length; at += 2) Reflect.deleteProperty(container, now[at] as string);
    for (let at = 0; at < content.length; at += 2) Reflect.set(container, content[at] as string, content[at + 1]);
  }
}
