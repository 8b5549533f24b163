// Stand-ins for sets and bags, which read only the cells that decide each answer.
//
// `has` reads one member's cell, and `add` to a set reads none. A query runs its test first, on every member that has a
// cell, and reads the cell only if the test passes. So "is there a promise for this ballot" depends on a few bits, and
// not on the whole network. Going through the members, or asking for `size`, reads them all.
import type { Speculation } from "../../model/schema/checks/results.ts";
import type { Cell } from "../../model/schema/layout.ts";
import { possibleMembers } from "../../model/schema/picks.ts";
import { type MemberCopies, type MemberSchema, Selected, tagOf } from "../../model/values/collections.ts";
import type { MemberTest } from "../../model/values/member-tests.ts";
import { looksPure } from "./pure-source.ts";

export const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** A set in a packed state. Each method notes what the callback's answer now depends on. */
export interface PackedSet {
  readonly form: "native" | "set" | "bag";
  /** Native sets have none. */
  readonly schema?: MemberSchema;
  /** The member that a value stands for, and its cell if it has one. It throws as the real set would. */
  locate(value: unknown, isAdded: boolean): { readonly value: unknown; readonly cell?: Cell };
  /** Every member that has a cell, or those of one case of a union, in the order that a real set has. */
  members(tag?: unknown): readonly { readonly value: unknown; readonly cell: Cell }[];
  /** Reads every cell at once, and lets the callback write any. */
  takeWhole(): void;
  collect(members: Iterable<MemberCopies>): object;
}

/** Whoever keeps the footprint. */
export interface Watcher {
  read(cell: Cell): number;
  write(cell: Cell): void;
  /** The callback has changed a set. */
  noteChange(): void;
  /** It has gone through some members, so it may depend on their order. */
  noteOrder(): void;
  /** It has done something that cannot be followed. */
  spoil(): string;
  /** Runs a test on a member that may not be there. */
  speculate(speculation: Speculation): boolean;
}

/** A member that a set may hold. Its `copies` are known, or else in its `cell`. */
interface Candidate {
  readonly value: unknown;
  readonly cell?: Cell;
  readonly copies?: number;
}

const WHOLE: readonly unknown[] = ["size", "clear", "forEach", "keys", "values", "entries", Symbol.iterator];

export class WatchedSet {
  readonly proxy: object;
  private readonly packed: PackedSet;
  private readonly watcher: Watcher;
  /** It is empty until it is filled, and from then on it answers everything. */
  private readonly real: object;
  private isFilled = false;
  /** The members that the callback has added or deleted, in the order that they came. */
  private readonly changed = new Map<unknown, Candidate & { readonly wasDeleted: boolean }>();

  constructor(packed: PackedSet, watcher: Watcher) {
    this.packed = packed;
    this.watcher = watcher;
    this.real = Object.defineProperty(packed.collect([]), INSPECT, { value: watcher.spoil, configurable: true });
    const candidates = (tag?: unknown): Candidate[] => this.candidates(tag);
    const methods = {
      has: (value: unknown) => this.copiesOf(packed.locate(value, false)) > 0,
      add: (value: unknown) => this.add(value),
      delete: (value: unknown) => this.delete(value),
      ...(packed.schema && queriesOn(candidates, packed, watcher)),
    };
    this.proxy = standIn(this.real, methods, {
      isFilled: () => this.isFilled,
      fill: (key) => {
        if (!WHOLE.includes(key) && !Object.hasOwn(methods, key as string)) watcher.spoil();
        this.fill();
      },
    });
    possibleMembers.set(this.proxy, () => (this.isFilled || this.changed.size > 0 ? undefined : candidates()));
  }

  /** Gives the real set. */
  fill(): object {
    if (this.isFilled) return this.real;
    this.packed.takeWhole();
    this.watcher.noteOrder();
    const real = this.real as Set<unknown>;
    for (const each of this.candidates()) for (let copy = this.copiesOf(each); copy > 0; copy--) real.add(each.value);
    Reflect.deleteProperty(real, INSPECT);
    this.isFilled = true;
    return real;
  }

  private copiesOf({ value, cell }: Candidate): number {
    return this.changed.get(value)?.copies ?? (cell ? this.watcher.read(cell) : 0);
  }

  private add(given: unknown): object {
    const member = this.packed.locate(given, true);
    this.change(member, this.packed.form === "bag" ? this.copiesOf(member) + 1 : 1);
    return this.proxy;
  }

  private delete(given: unknown): boolean {
    const member = this.packed.locate(given, false);
    const copies = this.copiesOf(member);
    if (copies > 0) this.change(member, copies - 1);
    return copies > 0;
  }

  private change({ value, cell }: Candidate, copies: number): void {
    const wasDeleted = copies === 0 || this.changed.get(value)?.wasDeleted === true;
    if (this.changed.get(value)?.copies === 0) this.changed.delete(value);
    this.changed.set(value, { value, cell, copies, wasDeleted });
    if (cell) this.watcher.write(cell);
    this.watcher.noteChange();
  }

  /** As in a real set, a member that was not there before comes last. */
  private candidates(tag?: unknown): Candidate[] {
    const { changed, watcher } = this;
    const members = this.packed.members(tag);
    if (changed.size === 0) return members as Candidate[];
    const late = [...changed.values()].filter(
      ({ value, cell, wasDeleted }) =>
        (tag === undefined || tagOf(value) === tag) && (wasDeleted || !cell || watcher.read(cell) === 0),
    );
    const own = members.map((member): Candidate => changed.get(member.value) ?? member);
    return [...own.filter((member) => !(late as Candidate[]).includes(member)), ...late];
  }
}

type Methods = Readonly<Record<string, (argument: never) => unknown>>;

/** What a query gives when it cannot answer without the real members. */
const DECLINED = Symbol("declined");

function queriesOn(candidates: (tag?: unknown) => readonly Candidate[], packed: PackedSet, watcher: Watcher): Methods {
  const copiesOf = ({ copies, cell }: Candidate): number => copies ?? watcher.read(cell as Cell);
  const gives = (test: MemberTest, candidate: Candidate, wanted = true): boolean => {
    try {
      return watcher.speculate({ test, member: candidate.value, schema: packed.schema as MemberSchema }) === wanted;
    } catch (error) {
      if (copiesOf(candidate) > 0) throw error;
      return false;
    }
  };
  const exists = (test: MemberTest, wanted: boolean): boolean =>
    candidates().some((each) => gives(test, each, wanted) && copiesOf(each) > 0);
  const passing = (test: MemberTest): Candidate[] => candidates().filter((each) => gives(test, each));
  const ifPure = (query: (test: MemberTest) => unknown) => (test: MemberTest) =>
    looksPure(test) ? query(test) : DECLINED;

  const selectionOf = (chosen: readonly Candidate[]): object => {
    const real = Selected.empty(packed.schema);
    let isFilled = false;
    const fill = (): void => {
      if (isFilled) return;
      watcher.noteOrder();
      for (const each of chosen) if (copiesOf(each) > 0) real.include(each.value, copiesOf(each));
      Reflect.deleteProperty(real, INSPECT);
      isFilled = true;
    };
    Object.defineProperty(real, INSPECT, { value: watcher.spoil, configurable: true });
    const among = (tag?: unknown): readonly Candidate[] =>
      tag === undefined ? chosen : chosen.filter(({ value }) => tagOf(value) === tag);
    const proxy = standIn(real, queriesOn(among, packed, watcher), { isFilled: () => isFilled, fill });
    possibleMembers.set(proxy, () => (isFilled || chosen.some((each) => "copies" in each) ? undefined : chosen));
    return proxy;
  };

  return {
    some: ifPure((test) => exists(test, true)),
    every: ifPure((test) => !exists(test, false)),
    filter: ifPure((test) => selectionOf(passing(test))),
    count: ifPure((test) => passing(test).reduce((sum, each) => sum + copiesOf(each), 0)),
    of(tag: unknown) {
      packed.schema?.requireTag(tag);
      return selectionOf(candidates(tag));
    },
  };
}

interface Filling {
  isFilled(): boolean;
  /** `key` is the property that is wanted, if one is. */
  fill(key?: string | symbol): void;
}

/** Answers with `methods` for as long as it can. For anything else it has `real` filled, and passes all on to that. */
function standIn(real: object, methods: Methods, { isFilled, fill }: Filling): object {
  const filled = (key?: string | symbol): object => {
    fill(key);
    return real;
  };
  const proxy: object = new Proxy(real, {
    get(_, key) {
      const own = Object.hasOwn(methods, key) ? methods[key as string] : undefined;
      const value = own ?? Reflect.get(filled(key), key);
      if (typeof value !== "function" || key === "constructor") return value;
      return (...args: unknown[]) => {
        let result = own && !isFilled() && args.length <= 1 ? own(args[0] as never) : DECLINED;
        if (result === DECLINED) result = Reflect.apply(Reflect.get(filled(key), key), real, args);
        return result === real ? proxy : result;
      };
    },
    set: (_, key, value) => Reflect.set(filled(), key, value),
    has: (_, key) => Reflect.has(filled(), key),
    ownKeys: () => Reflect.ownKeys(filled()),
    getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(filled(), key),
    getPrototypeOf: () => Reflect.getPrototypeOf(filled()),
    deleteProperty: (_, key) => Reflect.deleteProperty(filled(), key),
    defineProperty: (_, key, descriptor) => Reflect.defineProperty(filled(), key, descriptor),
    preventExtensions: () => Reflect.preventExtensions(filled()),
    setPrototypeOf: (_, prototype) => Reflect.setPrototypeOf(filled(), prototype),
  });
  return proxy;
}
