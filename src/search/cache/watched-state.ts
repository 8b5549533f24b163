import type { Calls } from "../../model/schema/calls.ts";
import type { Speculation } from "../../model/schema/checks/results.ts";
import { asAssigned } from "../../model/schema/drafts.ts";
import { type Cell, type CollectionLayout, type FieldLayout, forEachCell, maskOf } from "../../model/schema/layout.ts";
import type { Slots } from "../../model/schema/slots.ts";
import { passes } from "../../model/values/member-tests.ts";
import { Copies, Copy } from "./copies.ts";
import { packedCollection, packedScalars } from "./packed-set.ts";
import { isSetOffBy } from "./spreads.ts";
import type { Footprint } from "./usage.ts";
import { INSPECT, type PackedSet, WatchedSet, type Watcher } from "./watched-set.ts";

type Container = Record<string, unknown>;
type ObjectPlace = FieldLayout & { readonly kind: "struct" | "array" | "list" };

const UNREAD = Symbol("unread");

/** How closely a watched state may follow the code. */
export interface Watching {
  /** Sets are real ones, and are read whole. */
  readonly wholeSets: boolean;
  /** A function whose own spreads go straight back into the state, and so need read nothing. */
  readonly spreader?: (...args: never[]) => unknown;
}

/** A state that notes how it is used. It looks like plain data, but decodes each part only when that is first read. */
export class WatchedState implements Watcher {
  readonly state: object;
  hasChanged = false;
  private readonly words: Int32Array;
  private readonly slots: Slots;
  private readonly watching: Watching;
  private readonly copies = new Copies();
  /** A memoised function may keep the state and read it later, so it stays true to `words` after this is gone. */
  private footprint: Footprint | undefined;
  private readonly sets = new Map<unknown, WatchedSet>();
  private readonly assigned: unknown[] = [];
  private speculations = 0;
  /** Whether it has been given an object of the user's, to which a spread could be assigned unseen. */
  private holdsStrangers = false;

  constructor({ codec, slots }: Calls, words: Int32Array, footprint: Footprint, watching: Watching) {
    this.words = words;
    this.slots = slots;
    this.footprint = footprint;
    this.watching = watching;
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
    const { footprint, copies } = this;
    // A part that was kept may count as written even so, through the object that it was copied from.
    const readIfWritten = (cell: Cell | CollectionLayout): void => {
      if (!("kind" in cell) && ((footprint?.written[cell.word] ?? 0) >> cell.shift) & maskOf(cell)) this.read(cell);
    };
    for (const place of copies.kept) forEachCell(place, readIfWritten);
    if (copies.strays.size > 0) this.spoil();
    if (footprint && seen.size + copies.kept.length > 0) footprint.storesObject = true;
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
        return this.proxy(target, place);
      }
      case "array":
        return this.sequence(place, place.items.length);
      case "list":
        // A cell that was read can safely count as written: its new value follows from what was read.
        this.write(place.length);
        return this.sequence(place, this.read(place.length));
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
    if (this.watching.wholeSets) return set.fill();
    this.sets.set(set.proxy, set);
    return set.proxy;
  }

  private sequence(place: ObjectPlace, length: number): object {
    return this.proxy(new Array(length).fill(UNREAD) as unknown as Container, place);
  }

  /** Notes that a value is put into a place, or into none of the schema's. */
  private assign(place: FieldLayout | undefined, value: unknown): unknown {
    if (place) forEachCell(place, this.write);
    else this.spoil();
    this.assigned.push(value);
    this.holdsStrangers ||= typeof value === "object" && value !== null && !this.copies.places.has(value);
    this.noteChange();
    return value;
  }

  /** Gives what stands for a literal with copies in it, once it is put into a place. */
  private assignLiteral(place: FieldLayout, literal: Container): unknown {
    const { copies, realOf } = this;
    const keys = Object.keys(literal);
    if (place.kind !== "struct" || keys.length !== place.fields.size || !keys.every((key) => place.fields.has(key))) {
      return this.assign(place, asAssigned(place, this.withoutCopies(literal), realOf));
    }
    const target: Container = {};
    for (const key of keys) {
      const [field, value] = [place.fields.get(key) as FieldLayout, literal[key]];
      if (value instanceof Copy && copies.arrives(value, field)) target[key] = value.value;
      else if (copies.areIn(value)) target[key] = this.assignLiteral(field, value);
      else
        target[key] = this.assign(
          field,
          (asAssigned(place, { [key]: this.withoutCopies(value) }, realOf) as Container)[key],
        );
    }
    this.noteChange();
    return this.proxy(target, place);
  }

  private withoutCopies(value: unknown): unknown {
    if (value instanceof Copy) {
      this.copies.arrives(value);
      return value.value === UNREAD ? this.decode(value.place) : value.value;
    }
    if (this.copies.areIn(value)) for (const key of Object.keys(value)) value[key] = this.withoutCopies(value[key]);
    return value;
  }

  private readonly realOf = (part: unknown): unknown => this.sets.get(part)?.fill() ?? part;

  /** `inspect` looks at the target itself, and finds a hook there that the proxy hides from everyone else. */
  private proxy(target: Container, own: ObjectPlace): object {
    const { copies, watching } = this;
    const placeOf = (key: string | symbol): FieldLayout | undefined =>
      typeof key !== "string" ? undefined : own.kind === "struct" ? own.fields.get(key) : own.items[Number(key)];
    const load = (key: string | symbol): void => {
      if (target[key as string] === UNREAD) target[key as string] = this.decode(placeOf(key) as FieldLayout);
    };
    const change = (key: string | symbol, value?: unknown): void => {
      if (key !== "length" || !Array.isArray(target)) this.assign(placeOf(key), value);
      else for (let index = Number(value); index < target.length; index++) change(String(index));
    };
    const refuse = (): boolean => {
      this.spoil();
      return false;
    };
    /** The keys that a spread has yet to get. It gets them all before any other code runs. */
    let spread = new Set<string | symbol>();
    const copyOf = (key: string): unknown => {
      const place = placeOf(key);
      if (place && !("cell" in place)) load(key);
      const from = target[key] === UNREAD ? place : copies.places.get(target[key]);
      return from ? copies.make(from, target[key], spread) : target[key];
    };
    const ownKeys = (): (string | symbol)[] => {
      const keys = Reflect.ownKeys(target).filter((key) => key !== INSPECT);
      const spreader = this.holdsStrangers ? undefined : watching.spreader;
      if (spreader && own.kind === "struct" && this.footprint && isSetOffBy(ownKeys, spreader)) spread = new Set(keys);
      return keys;
    };
    Object.defineProperty(target, INSPECT, { value: this.spoil, configurable: true });
    const proxy = new Proxy(target, {
      get: (_, key) => {
        if (spread.delete(key)) return copyOf(key as string);
        load(key);
        const value = key === INSPECT ? undefined : target[key as string];
        if (value === undefined) this.footprint?.missing.push([target, key]);
        return value;
      },
      getOwnPropertyDescriptor(_, key) {
        if (!spread.has(key)) load(key);
        return key === INSPECT ? undefined : Reflect.getOwnPropertyDescriptor(target, key);
      },
      has: (_, key) => key !== INSPECT && key in target,
      ownKeys,
      set: (_, key, given) => {
        const place = key in target ? placeOf(key) : undefined;
        if (copies.strays.size > 0 && place && copies.areIn(given)) {
          return Reflect.set(target, key, this.assignLiteral(place, given));
        }
        const value = place ? asAssigned(place, given, this.realOf) : given;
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
    if (watching.spreader) copies.places.set(proxy, own);
    return proxy;
  }
}
