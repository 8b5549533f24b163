import { setOf } from "../../model/codec.ts";
import { type Cell, forEachCell, type Layout, maskOf, type Place } from "../../model/layout.ts";

type Container = Record<string, unknown>;

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const UNREAD = Symbol("unread");

/**
 * A state that notes how it is used. It looks like plain data, but decodes each part only when that is first read.
 * A pure function that read the same values would do the same thing again, whatever the rest of the state is.
 */
export class WatchedState {
  readonly state: object;
  /** The cells that were read, in order. */
  readonly reads: Cell[] = [];
  /** The bits that were assigned to. */
  readonly written: Int32Array;
  private spoiled = false;
  private readonly words: Int32Array;
  /** Sets are native, and not proxies, so each is kept beside the members that it started with. */
  private readonly sets: [Set<unknown>, unknown[]][] = [];
  private readonly assigned: unknown[] = [];

  constructor(layout: Layout, words: Int32Array) {
    this.words = words;
    this.written = new Int32Array(layout.width);
    this.state = this.decode(layout.root) as object;
  }

  /**
   * Runs code that uses the state, and says whether every use could be seen. `structuredClone` and Node's `inspect`
   * go round a proxy, and code may catch what they throw, so a call to either spoils the run.
   */
  observe(run: () => void): boolean {
    const original = globalThis.structuredClone;
    globalThis.structuredClone = (value, options) => {
      this.spoil();
      return original(value, options);
    };
    try {
      run();
    } catch {
      this.spoil();
    } finally {
      globalThis.structuredClone = original;
    }
    return !this.spoiled;
  }

  get hasChanged(): boolean {
    return (
      this.assigned.length > 0 ||
      this.sets.some(([set, was]) => set.size !== was.length || !was.every((m) => set.has(m)))
    );
  }

  /** Call after an action. An object that was moved carries its old bits along, so those count as read. */
  settle(): void {
    const seen = new Set<unknown>();
    const pending = [...this.assigned];
    while (pending.length > 0) {
      const value = pending.pop();
      if (typeof value !== "object" || value === null || seen.has(value)) continue;
      seen.add(value);
      pending.push(...Object.values(value));
    }
  }

  private read(cell: Cell): number {
    if (cell.bits > 0) this.reads.push(cell);
    return (this.words[cell.word] >> cell.shift) & maskOf(cell);
  }

  private readonly spoil = (): string => {
    this.spoiled = true;
    return "";
  };

  private readonly write = (cell: Cell): void => {
    this.written[cell.word] |= maskOf(cell) << cell.shift;
  };

  private decode(place: Place): unknown {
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

  private sequence(items: readonly Place[], length: number): object {
    return this.proxy(new Array(length).fill(UNREAD) as unknown as Container, (key) => items[Number(key)]);
  }

  private proxy(target: Container, placeOf: (key: string) => Place | undefined): object {
    const load = (key: string | symbol): void => {
      if (target[key as string] === UNREAD) target[key as string] = this.decode(placeOf(key as string) as Place);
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
      get(_, key) {
        load(key);
        return target[key as string];
      },
      getOwnPropertyDescriptor(_, key) {
        load(key);
        return Reflect.getOwnPropertyDescriptor(target, key);
      },
      set(_, key, value) {
        change(key, value);
        return Reflect.set(target, key, value);
      },
      deleteProperty(_, key) {
        change(key);
        return Reflect.deleteProperty(target, key);
      },
      defineProperty: refuse,
      preventExtensions: refuse,
    });
  }
}
