import type { Calls } from "../../model/schema/calls.ts";
import type { ObjectLayout } from "../../model/schema/checks/parts.ts";
import type { Speculation } from "../../model/schema/checks/results.ts";
import { asAssigned } from "../../model/schema/drafts.ts";
import { type Cell, type CollectionLayout, type FieldLayout, forEachCell, maskOf } from "../../model/schema/layout.ts";
import type { RuleOffer } from "../../model/schema/rules.ts";
import type { Slots } from "../../model/schema/slots.ts";
import { passes } from "../../model/values/member-tests.ts";
import { packedCollection, packedScalars } from "./packed-set.ts";
import { INSPECT, type PackedSet, WatchedSet, type Watcher } from "./watched-set.ts";

type Container = Record<string, unknown>;

/** How a callback used a state. A pure function that read the same values would do the same, whatever the rest is. */
export interface Footprint {
  /** The answer of the predicate or the guard. */
  holds: boolean;
  /** A template's answer. */
  offers: readonly RuleOffer[];
  /** The cells that were read, in order, and all their bits. */
  readonly reads: Cell[];
  readonly seen: Int32Array;
  /** The slots that it assumes not to exist. */
  readonly absences: Set<string>;
  /** The bits that an action assigned to, and the state that it left. */
  readonly written: Int32Array;
  readonly successor: Int32Array;
  /** The objects that it got hold of, and the names that it read but they lack. */
  readonly objects: ObjectLayout[];
  readonly missing: [target: object, key: string | symbol][];
  /** Whether it put an object into the state, or may have changed the order of one's keys. */
  storesObject: boolean;
  /** Whether it went through the members of a set, and the tests that it ran on members that may not be there. */
  hasOrder: boolean;
  readonly speculations: Speculation[];
  /** Whether some use of the state could not be seen. */
  isSpoiled: boolean;
}

const UNREAD = Symbol("unread");

/** A state that notes how it is used. It looks like plain data, but decodes each part only when that is first read. */
export class WatchedState implements Watcher {
  readonly state: object;
  hasChanged = false;
  private readonly words: Int32Array;
  private readonly slots: Slots;
  private readonly wholeSets: boolean;
  /** A memoised function may keep the state and read it later, so it stays true to `words` after this is gone. */
  private footprint: Footprint | undefined;
  private readonly sets = new Map<unknown, WatchedSet>();
  private readonly assigned: unknown[] = [];
  private speculations = 0;

  constructor({ codec, slots }: Calls, words: Int32Array, footprint: Footprint, wholeSets: boolean) {
    this.words = words;
    this.slots = slots;
    this.footprint = footprint;
    this.wholeSets = wholeSets;
    this.state = this.decode(codec.root) as object;
  }

  /** Call after the callback. An object that was moved carries its old bits along, so those count as read. */
  close(): void {
    const seen = new Set<unknown>();
    const pending = [...this.assigned];
    while (pending.length > 0) {
      const value = pending.pop();
      if (typeof value !== "object" || value === null || seen.has(value)) continue;
      seen.add(value);
      if (this.sets.has(value)) this.sets.get(value)?.fill();
      else pending.push(...Object.values(value));
    }
    if (this.footprint && seen.size > 0) this.footprint.storesObject = true;
    this.footprint = undefined;
  }

  read(cell: Cell): number {
    const { footprint } = this;
    const mask = maskOf(cell) << cell.shift;
    if (footprint && (footprint.seen[cell.word] & mask) !== mask) {
      footprint.seen[cell.word] |= mask;
      footprint.reads.push(cell);
    }
    return (this.words[cell.word] >> cell.shift) & maskOf(cell);
  }

  readonly write = (cell: Cell | CollectionLayout): void => {
    if ("kind" in cell) for (const member of this.packedCollection(cell).members()) this.write(member.cell);
    else if (this.footprint) this.footprint.written[cell.word] |= maskOf(cell) << cell.shift;
  };

  readonly spoil = (): string => {
    if (this.footprint) this.footprint.isSpoiled = true;
    return "";
  };

  noteChange(): void {
    this.hasChanged = true;
    if (this.speculations > 0) this.spoil();
  }

  noteOrder(): void {
    if (this.footprint) this.footprint.hasOrder = true;
  }

  speculate(speculation: Speculation): boolean {
    this.footprint?.speculations.push(speculation);
    this.speculations++;
    try {
      return passes(speculation.test, speculation.member);
    } finally {
      this.speculations--;
    }
  }

  private decode(place: FieldLayout): unknown {
    if ("path" in place) this.footprint?.objects.push(place);
    switch (place.kind) {
      case "bool":
        return this.read(place.cell) === 1;
      case "int":
        return this.read(place.cell) + place.min;
      case "enum":
        return place.values[this.read(place.cell)];
      case "symmetric":
        return place.values[this.read(place.cell) - 1];
      case "union":
        return this.decode([...place.cases.values()][this.read(place.tag)]);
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
      case "set":
        return this.set(packedScalars(place, this));
      case "collection":
        return this.set(this.packedCollection(place));
    }
  }

  private packedCollection(place: CollectionLayout): PackedSet {
    return packedCollection(place, this.slots, this, (absence) => this.footprint?.absences.add(absence));
  }

  private set(packed: PackedSet): object {
    const set = new WatchedSet(packed, this);
    if (this.wholeSets) return set.fill();
    this.sets.set(set.proxy, set);
    return set.proxy;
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
      this.noteChange();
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
      set: (_, key, given) => {
        const place = typeof key === "string" && key in target ? placeOf(key) : undefined;
        const value = place ? asAssigned(place, given, (part) => this.sets.get(part)?.fill() ?? part) : given;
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
