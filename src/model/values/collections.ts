// Sets and bags that compare by value. Equal members are one frozen object, so a native Set or Map can hold them.
import { BAG_MARK, isBag } from "../../base/bags.ts";
import { isA } from "../../base/realms.ts";
import { isPlainObject } from "../../base/show.ts";
import { Misuse } from "../model-error.ts";
import type { Shape } from "../shape.ts";

/** What a collection needs of the schema of its members. Each method throws for a value that is surely a slip. */
export interface MemberSchema {
  readonly shape: Shape;
  /** The one object that stands for a value. */
  intern(value: unknown): unknown;
  /** The same, or `undefined` if no collection can hold the value. */
  find(value: unknown): unknown;
  requireTag(tag: unknown): void;
}

export type MemberTest = (member: unknown) => unknown;
export type MemberCopies = readonly [member: unknown, copies: number];

/** Each schema has a subclass with this on its prototype, because libraries clone with `new value.constructor()`. */
interface Typed {
  readonly schema: MemberSchema;
}

export function tagOf(member: unknown): unknown {
  return (member as { readonly type?: unknown } | null)?.type;
}

export class ValueSet extends Set<unknown> implements Typed {
  declare readonly schema: MemberSchema;

  override has(value: unknown): boolean {
    return super.has(this.schema.find(value));
  }

  override add(value: unknown): this {
    return super.add(this.schema.intern(value));
  }

  override delete(value: unknown): boolean {
    return super.delete(this.schema.find(value));
  }

  some(test: MemberTest): boolean {
    for (const member of this) if (test(member)) return true;
    return false;
  }

  every(test: MemberTest): boolean {
    for (const member of this) if (!test(member)) return false;
    return true;
  }

  count(test?: MemberTest): number {
    return test ? this.filter(test).length : this.size;
  }

  filter(test: MemberTest): Selected {
    return Selected.among(this, test, this.schema);
  }

  of(tag: unknown): Selected {
    this.schema.requireTag(tag);
    return this.filter((member) => tagOf(member) === tag);
  }
}

/** It is no Map, because whatever goes through a Map expects pairs. */
export class Bag implements Typed {
  declare readonly schema: MemberSchema;
  readonly copies = new Map<unknown, number>();

  get [BAG_MARK](): true {
    return true;
  }

  get size(): number {
    return this.count();
  }

  [Symbol.iterator](): Iterator<unknown> {
    return this.copies.keys();
  }

  has(value: unknown): boolean {
    return this.copies.has(this.schema.find(value));
  }

  add(value: unknown): this {
    const member = this.schema.intern(value);
    this.copies.set(member, (this.copies.get(member) ?? 0) + 1);
    return this;
  }

  delete(value: unknown): boolean {
    const member = this.schema.find(value);
    const count = this.copies.get(member) ?? 0;
    if (count > 1) this.copies.set(member, count - 1);
    else this.copies.delete(member);
    return count > 0;
  }

  clear(): void {
    this.copies.clear();
  }

  some(test: MemberTest): boolean {
    for (const member of this) if (test(member)) return true;
    return false;
  }

  every(test: MemberTest): boolean {
    return !this.some((member) => !test(member));
  }

  count(test?: MemberTest): number {
    let count = 0;
    for (const [member, copies] of this.copies) if (!test || test(member)) count += copies;
    return count;
  }

  filter(test: MemberTest): Selected {
    return Selected.among(this, test, this.schema, this.copies);
  }

  of(tag: unknown): Selected {
    this.schema.requireTag(tag);
    return this.filter((member) => tagOf(member) === tag);
  }
}

/** What `filter` and `of` give. Its type has all of a collection's methods, so that it can be assigned to one. */
export class Selected extends Array<unknown> {
  #schema: MemberSchema | undefined;
  /** Only a bag's has them. */
  #copies: Map<unknown, number> | undefined;

  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }

  static empty(schema: MemberSchema | undefined, hasCopies: boolean): Selected {
    const chosen = new Selected();
    chosen.#schema = schema;
    chosen.#copies = hasCopies ? new Map() : undefined;
    return chosen;
  }

  static among(
    members: Iterable<unknown>,
    test: MemberTest,
    schema: MemberSchema | undefined,
    copies?: ReadonlyMap<unknown, number>,
  ): Selected {
    const chosen = Selected.empty(schema, copies !== undefined);
    for (const member of members) {
      if (test(member)) chosen.include(member, copies?.get(member) ?? 1);
    }
    return chosen;
  }

  get size(): number {
    return this.count();
  }

  copiesOf(member: unknown): number {
    return this.#copies?.get(member) ?? 1;
  }

  has(value: unknown): boolean {
    return this.includes(this.#schema?.find(value));
  }

  include(member: unknown, copies: number): void {
    this.push(member);
    this.#copies?.set(member, copies);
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

  count(test?: MemberTest): number {
    let count = 0;
    for (const member of this) if (!test || test(member)) count += this.copiesOf(member);
    return count;
  }

  override filter(test: (member: unknown, index: number, all: unknown[]) => unknown): Selected {
    let index = 0;
    return Selected.among(this, (member) => test(member, index++, this), this.#schema, this.#copies);
  }

  of(tag: unknown): Selected {
    this.#schema?.requireTag(tag);
    return this.filter((member) => tagOf(member) === tag);
  }
}

/** Fills a collection with a member that is interned already, and that it lacks. */
export function putMember(collection: Set<unknown> | Bag, member: unknown, copies: number): void {
  if (collection instanceof Bag) collection.copies.set(member, copies);
  else Set.prototype.add.call(collection, member);
}

function refuseChange(method: string): never {
  const problem = `called \`${method}\` on the result of \`filter\` or \`of\`, which is only a copy.`;
  throw new Misuse("mutation", `${problem} Call it on the set or the bag itself.`);
}

/**
 * The members of whatever may stand for a collection: one, an array, a Set, or a bag that `structuredClone` has made
 * plain. A member may come several times.
 */
export function copiesIn(value: unknown): Iterable<MemberCopies> | undefined {
  if (Array.isArray(value)) {
    return Array.from(value, (member) => [member, value instanceof Selected ? value.copiesOf(member) : 1]);
  }
  if (isA(value, Set)) return Array.from(value, (member) => [member, 1]);
  if (isBag(value)) return value.copies;
  return isPlainObject(value) && isA(value.copies, Map) ? value.copies : undefined;
}
