import { clones } from "../../model/purity/chance.ts";
import { type Callback, type Calls, isRule } from "../../model/schema/calls.ts";
import type { ObjectLayout } from "../../model/schema/checks/parts.ts";
import { setOf } from "../../model/schema/codec.ts";
import { type Cell, type FieldLayout, forEachCell, type Layout, maskOf } from "../../model/schema/layout.ts";

type Container = Record<string, unknown>;

/** How a callback used a state. A pure function that read the same values would do the same, whatever the rest is. */
export interface Footprint {
  /** The answer of the predicate or the guard. */
  holds: boolean;
  /** The cells that were read, in order. */
  readonly reads: Set<Cell>;
  /** The bits that an action assigned to, and the state that it left. */
  readonly written: Int32Array;
  readonly successor: Int32Array;
  /** The objects that it got hold of, and the names that it read but they lack. */
  readonly objects: ObjectLayout[];
  readonly missing: [target: object, key: string | symbol][];
  /** Whether it put an object into the state, or may have changed the order of one's keys. */
  storesObject: boolean;
  /** Whether some use of the state could not be seen. */
  isSpoiled: boolean;
}

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const UNREAD = Symbol("unread");

/**
 * Runs a callback as a plain run does, with one copy of the state for the guard and another for the action, and notes
 * what it touches. Gives nothing if that could not all be seen. `structuredClone` and Node's `inspect` go round a proxy,
 * and code may catch what they throw, so a call to either spoils the run. The caller watches chance.
 */
export function footprintOf(calls: Calls, callback: Callback, state: Int32Array): Footprint | undefined {
  const { codec } = calls;
  const words = state.slice();
  const footprint: Footprint = {
    holds: false,
    reads: new Set(),
    written: new Int32Array(codec.width),
    successor: new Int32Array(codec.width),
    objects: [],
    missing: [],
    storesObject: false,
    isSpoiled: false,
  };
  const clonesBefore = clones.total;
  try {
    const view = new WatchedState(codec, words, footprint);
    footprint.holds = calls.holds(callback, view.state);
    view.close();
    if (view.hasChanged) return undefined;
    if (footprint.holds && isRule(callback)) {
      const draft = new WatchedState(codec, words, footprint);
      calls.run(callback, draft.state);
      draft.close();
      if (!codec.packUnusual(draft.state, footprint.successor, 0)) return undefined;
    }
    return footprint.isSpoiled || clones.total !== clonesBefore ? undefined : footprint;
  } catch {
    return undefined;
  }
}

/** A state that notes how it is used. It looks like plain data, but decodes each part only when that is first read. */
class WatchedState {
  readonly state: object;
  private readonly words: Int32Array;
  /** A memoised function may keep the state and read it later, so it stays true to `words` after this is gone. */
  private footprint: Footprint | undefined;
  /** Sets are native, and not proxies, so each is kept beside the members that it started with. */
  private readonly sets: [Set<unknown>, unknown[]][] = [];
  private readonly assigned: unknown[] = [];

  constructor(layout: Layout, words: Int32Array, footprint: Footprint) {
    this.words = words;
    this.footprint = footprint;
    this.state = this.decode(layout.root) as object;
  }

  get hasChanged(): boolean {
    return (
      this.assigned.length > 0 ||
      this.sets.some(([set, was]) => set.size !== was.length || !was.every((m) => set.has(m)))
    );
  }

  /** Call after the callback. An object that was moved carries its old bits along, so those count as read. */
  close(): void {
    const seen = new Set<unknown>();
    const pending = [...this.assigned];
    while (pending.length > 0) {
      const value = pending.pop();
      if (typeof value !== "object" || value === null || seen.has(value)) continue;
      seen.add(value);
      pending.push(...Object.values(value));
    }
    if (this.footprint && seen.size > 0) this.footprint.storesObject = true;
    this.footprint = undefined;
  }

  private read(cell: Cell): number {
    if (cell.bits > 0) this.footprint?.reads.add(cell);
    return (this.words[cell.word] >> cell.shift) & maskOf(cell);
  }

  private readonly spoil = (): string => {
    if (this.footprint) this.footprint.isSpoiled = true;
    return "";
  };

  private readonly write = (cell: Cell): void => {
    if (this.footprint) this.footprint.written[cell.word] |= maskOf(cell) << cell.shift;
  };

  private decode(place: FieldLayout): unknown {
    if ("path" in place) this.footprint?.objects.push(place);
    switch (place.kind) {
      case "bool":
        return this.read(place.cell) === 1;
      case "int":
        return this.read(place.cell) + place.min;
      case "enum":
        return place.values[this.read(place.cell)];
      case "optional":
        return this.read(place.present) === 0 ? null : this.decode(place.of);
      case "struct": {
        const target: Container = {};
        for (const name of place.fields.keys()) target[name] = UNREAD;
        return this.proxy(target, (key) => place.fields.get(key));
      }
      case "array":
        return this.sequence(place.items, place.items.length);
      case "list":
        // A cell that was read can safely count as written: its new value follows from what was read.
        this.write(place.length);
        return this.sequence(place.items, this.read(place.length));
      case "set": {
        forEachCell(place, this.write);
        const masks = place.parts.map(({ cell }) => this.read(cell));
        const set = setOf(place.parts, masks);
        this.sets.push([set, [...set]]);
        return set;
      }
    }
  }

  private sequence(items: readonly FieldLayout[], length: number): object {
    return this.proxy(new Array(length).fill(UNREAD) as unknown as Container, (key) => items[Number(key)]);
  }

  /** `inspect` looks at the target itself, and finds a hook there that the proxy hides from everyone else. */
  private proxy(target: Container, placeOf: (key: string) => FieldLayout | undefined): object {
    const load = (key: string | symbol): void => {
      if (target[key as string] === UNREAD) target[key as string] = this.decode(placeOf(key as string) as FieldLayout);
    };
    const change = (key: string | symbol, value?: unknown): void => {
      if (key === "length" && Array.isArray(target)) {
        for (let index = Number(value); index < target.length; index++) change(String(index));
        return;
      }
      const place = typeof key === "string" ? placeOf(key) : undefined;
      if (place) forEachCell(place, this.write);
      else this.spoil();
      this.assigned.push(value);
    };
    const refuse = (): boolean => {
      this.spoil();
      return false;
    };
    Object.defineProperty(target, INSPECT, { value: this.spoil, configurable: true });
    return new Proxy(target, {
      get: (_, key) => {
        load(key);
        const value = key === INSPECT ? undefined : target[key as string];
        if (value === undefined) this.footprint?.missing.push([target, key]);
        return value;
      },
      getOwnPropertyDescriptor(_, key) {
        load(key);
        return key === INSPECT ? undefined : Reflect.getOwnPropertyDescriptor(target, key);
      },
      has: (_, key) => key !== INSPECT && key in target,
      ownKeys: () => Reflect.ownKeys(target).filter((key) => key !== INSPECT),
      set(_, key, value) {
        change(key, value);
        return Reflect.set(target, key, value);
      },
      deleteProperty: (_, key) => {
        change(key);
        if (this.footprint) this.footprint.storesObject = true;
        return Reflect.deleteProperty(target, key);
      },
      defineProperty: refuse,
      preventExtensions: refuse,
      setPrototypeOf: refuse,
    });
  }
}
