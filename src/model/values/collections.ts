// Sets and bags that compare by value. Equal members are one frozen object, so a native Set or Map can hold them.
import { BAG_MARK, isBag } from "../../base/bags.ts";
import { isA } from "../../base/realms.ts";
import { isPlainObject } from "../../base/show.ts";
import { Misuse } from "../model-error.ts";
import type { Shape } from "../shape.ts";
import { type MemberTest, passes, requireTest } from "./member-tests.ts";

/** What a collection needs of the schema of its members. Each method throws for a value that is surely a slip. */
export interface MemberSchema {
  readonly shape: Shape;
  /** The one object that stands for a value. */
  intern(value: unknown): unknown;
  /** The same, or `undefined` if no collection can hold the value. */
  find(value: unknown): unknown;
  requireTag(tag: unknown): void;
}

export type MemberCopies = readonly [member: unknown, copies: number];

export function tagOf(member: unknown): unknown {
  return (member as { readonly type?: unknown } | null)?.type;
}

/** What the queries need of the three classes that have them. */
interface Queried extends Iterable<unknown> {
  readonly schema: MemberSchema;
  copiesOf(member: unknown): number;
}

function some(members: Queried, test: MemberTest, wanted = true): boolean {
  requireTest(wanted ? "some" : "every", test);
  for (const member of members) if (passes(test, member) === wanted) return true;
  return false;
}

function count(members: Queried, test: MemberTest = () => true): number {
  requireTest("count", test);
  let total = 0;
  for (const member of members) if (passes(test, member)) total += members.copiesOf(member);
  return total;
}

function filter(members: Queried, test: MemberTest): Selected {
  requireTest("filter", test);
  const chosen = Selected.empty(members.schema);
  for (const member of members) if (passes(test, member)) chosen.include(member, members.copiesOf(member));
  return chosen;
}

function ofCase(members: Queried, tag: unknown): Selected {
  members.schema.requireTag(tag);
  return filter(members, (member) => tagOf(member) === tag);
}

function requireOne(method: string, stray: readonly unknown[]): void {
  if (stray.length > 0)
    throw new Misuse("bad-model", `gave \`${method}\` more than one argument. Call it once for each member or copy.`);
}

export class ValueSet extends Set<unknown> {
  /** Each schema has a subclass with this on its prototype, because libraries clone with `new value.constructor()`. */
  declare readonly schema: MemberSchema;

  copiesOf(): number {
    return 1;
  }

  override has(value: unknown): boolean {
    return super.has(this.schema.find(value));
  }

  override add(value: unknown, ...stray: never[]): this {
    requireOne("add", stray);
    return super.add(this.schema.intern(value));
  }

  override delete(value: unknown, ...stray: never[]): boolean {
    requireOne("delete", stray);
    return super.delete(this.schema.find(value));
  }

  some(test: MemberTest): boolean {
    return some(this, test);
  }

  every(test: MemberTest): boolean {
    return !some(this, test, false);
  }

  count(test?: MemberTest): number {
    return count(this, test);
  }

  filter(test: MemberTest): Selected {
    return filter(this, test);
  }

  of(tag: unknown): Selected {
    return ofCase(this, tag);
  }
}

/** It is no Map, because whatever goes through a Map expects pairs. */
export class Bag {
  declare readonly schema: MemberSchema;
  readonly copies = new Map<unknown, number>();

  get [BAG_MARK](): true {
    return true;
  }

  get size(): number {
    return count(this);
  }

  [Symbol.iterator](): Iterator<unknown> {
    return this.copies.keys();
  }

  copiesOf(member: unknown): number {
    return this.copies.get(member) ?? 0;
  }

  has(value: unknown): boolean {
    return this.copies.has(this.schema.find(value));
  }

  add(value: unknown, ...stray: never[]): this {
    requireOne("add", stray);
    const member = this.schema.intern(value);
    this.copies.set(member, this.copiesOf(member) + 1);
    return this;
  }

  delete(value: unknown, ...stray: never[]): boolean {
    requireOne("delete", stray);
    const member = this.schema.find(value);
    const copies = this.copiesOf(member);
    if (copies > 1) this.copies.set(member, copies - 1);
    else this.copies.delete(member);
    return copies > 0;
  }

  clear(): void {
    this.copies.clear();
  }

  some(test: MemberTest): boolean {
    return some(this, test);
  }

  every(test: MemberTest): boolean {
    return !some(this, test, false);
  }

  count(test?: MemberTest): number {
    return count(this, test);
  }

  filter(test: MemberTest): Selected {
    return filter(this, test);
  }

  of(tag: unknown): Selected {
    return ofCase(this, tag);
  }
}

type ArrayTest = (member: unknown, index: number, all: unknown[]) => unknown;

/** What `filter` and `of` give. Its type has all of a collection's methods, so that it can be assigned to one. */
export class Selected extends Array<unknown> {
  #schema: MemberSchema | undefined;
  /** Those that are more than 1. */
  #copies: Map<unknown, number> | undefined;

  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }

  static empty(schema: MemberSchema | undefined): Selected {
    const chosen = new Selected();
    chosen.#schema = schema;
    return chosen;
  }

  get schema(): MemberSchema {
    return this.#schema as MemberSchema;
  }

  get size(): number {
    return count(this);
  }

  copiesOf(member: unknown): number {
    return this.#copies?.get(member) ?? 1;
  }

  include(member: unknown, copies: number): void {
    this[this.length] = member;
    if (copies > 1) this.#copies = (this.#copies ?? new Map()).set(member, copies);
  }

  has(value: unknown): boolean {
    return this.includes(value);
  }

  override includes(value: unknown, from?: number): boolean {
    return this.indexOf(value, from) >= 0;
  }

  override indexOf(value: unknown, from?: number): number {
    return super.indexOf(this.#schema ? this.#schema.find(value) : value, from);
  }

  override some(test: ArrayTest): boolean {
    return some(this, this.#withIndex(test));
  }

  override every(test: ArrayTest): this is never[] {
    return !some(this, this.#withIndex(test), false);
  }

  count(test?: MemberTest): number {
    return count(this, test);
  }

  override filter(test: ArrayTest): Selected {
    return filter(this, this.#withIndex(test));
  }

  of(tag: unknown): Selected {
    return ofCase(this, tag);
  }

  add(): never {
    return refuseChange("add");
  }

  delete(): never {
    return refuseChange("delete");
  }

  clear(): never {
    return refuseChange("clear");
  }

  #withIndex(test: ArrayTest): MemberTest {
    let index = 0;
    return test?.length > 1 ? (member) => test(member, index++, this) : (test as MemberTest);
  }
}

function refuseChange(method: string): never {
  const problem = `called \`${method}\` on the result of \`filter\` or \`of\`, which is only a copy.`;
  throw new Misuse("mutation", `${problem} Call it on the set or the bag itself.`);
}

/** Fills a collection with a member that is interned already, and that it lacks. */
export function putMember(collection: Set<unknown> | Bag, member: unknown, copies: number): void {
  if (collection instanceof Bag) collection.copies.set(member, copies);
  else Set.prototype.add.call(collection, member);
}

/**
 * The members of whatever may stand for a collection: one, an array, a Set, or a bag that `structuredClone` has made
 * plain. A member may come several times.
 */
export function copiesIn(value: unknown): Iterable<MemberCopies> | undefined {
  if (Array.isArray(value) || isA(value, Set)) {
    const members: MemberCopies[] = [];
    for (const member of value) members.push([member, value instanceof Selected ? value.copiesOf(member) : 1]);
    return members;
  }
  if (isBag(value)) return value.copies;
  return isPlainObject(value) && isA(value.copies, Map) ? value.copies : undefined;
}
