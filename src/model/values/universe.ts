import { isBag } from "../../base/bags.ts";
import { unknownChoice } from "../../base/errors.ts";
import { isA } from "../../base/realms.ts";
import { recentCache } from "../../base/recent.ts";
import { show } from "../../base/show.ts";
import { Misuse } from "../model-error.ts";
import type { Shape, ShapeOf } from "../shape.ts";
import { Bag, type MemberCopies, type MemberSchema, putMember, ValueSet } from "./collections.ts";
import { misfit } from "./misfit.ts";
import { numberingOf, type ValueNumbering } from "./numbering.ts";

const interned = new WeakSet<object>();

/** Whether a value is a member of some collection, or a part of one, and so is frozen through and through. */
export function isInterned(value: unknown): value is object {
  return interned.has(value as object);
}

/** All the values of a schema, as the possible members of a collection. It makes only those that are asked for. */
export class Universe implements MemberSchema {
  readonly shape: Shape;
  readonly numbering: ValueNumbering;
  /** By number, the objects that have been given for a member more than once, and so are probably constants. */
  readonly constants = new Map<number, object>();
  private readonly given = new WeakSet<object>();
  private listed: readonly unknown[] | undefined;
  private readonly members = new Map<number, unknown>();
  private readonly numbers = new Map<unknown, number>();
  private readonly dress: (part: object) => void;
  private readonly types: { readonly set: typeof ValueSet; readonly bag: typeof Bag };

  /** `dress` gets each object in a member, before that is frozen. */
  constructor(shape: Shape, dress: (part: object) => void = () => {}) {
    this.shape = shape;
    this.dress = dress;
    this.numbering = numberingOf(shape, (inner, members) => universeOf(inner.of).collect(inner.form, members));
    this.types = { set: class extends ValueSet {}, bag: class extends Bag {} };
    for (const { prototype } of Object.values(this.types)) Object.defineProperty(prototype, "schema", { value: this });
  }

  /** Every value, for `each`. All who ask get the same objects, so that the spot checks know them for constants. */
  get values(): readonly unknown[] {
    this.listed ??= Array.from({ length: this.numbering.count }, (_, number) => this.numbering.valueAt(number));
    return this.listed;
  }

  isMember(value: unknown): boolean {
    return this.numbers.has(value);
  }

  /** Takes note of an object of the user's that equals a member. */
  noteGiven(value: unknown, number: number, isConstant = false): void {
    if (typeof value !== "object" || value === null || number < 0 || this.numbers.has(value)) return;
    if (isConstant || this.given.has(value)) this.constants.set(number, value);
    else this.given.add(value);
  }

  /** -1 if the value does not fit. */
  numberOf(value: unknown): number {
    return this.numbers.get(value) ?? this.numbering.numberOf(value);
  }

  memberAt(number: number): unknown {
    if (!this.members.has(number)) {
      const member = this.frozen(this.numbering.valueAt(number));
      this.members.set(number, member);
      this.numbers.set(member, number);
    }
    return this.members.get(number);
  }

  intern(value: unknown): unknown {
    if (this.numbers.has(value)) return value;
    const number = this.numbering.numberOf(value);
    this.noteGiven(value, number);
    if (number >= 0) return this.memberAt(number);
    throw new Misuse("out-of-range", `added ${show(value)}, which is outside the schema: ${this.why(value)}.`);
  }

  find(value: unknown): unknown {
    const number = this.askedFor(value);
    return number < 0 ? undefined : this.members.get(number);
  }

  /** `numberOf`, for a value that is looked for. One that is only out of range is not there, but a malformed one is a slip. */
  askedFor(value: unknown): number {
    const number = this.numberOf(value);
    const slip = number < 0 && value !== null ? misfit(this.shape, value, "member", true) : undefined;
    if (slip) throw new Misuse("out-of-range", `looked for ${show(value)}, which cannot be a member: ${slip}.`);
    return number;
  }

  requireTag(tag: unknown): void {
    const union = this.shape.kind === "optional" ? this.shape.of : this.shape;
    if (union.kind !== "union") throw new Misuse("bad-model", "called `of`, but the members are not of a t.union.");
    const tags = union.cases.map(([name]) => name);
    if (tags.includes(tag as string)) return;
    const { code, message } = unknownChoice("value", String(tag), tags, { noun: "case" });
    throw new Misuse(code, `called \`of\` for a case that the union lacks. ${message}`);
  }

  empty(form: ShapeOf<"collection">["form"]): Set<unknown> | Bag {
    return form === "native" ? new Set() : new this.types[form]();
  }

  /** A new collection, of members that fit and are all different. */
  collect(form: ShapeOf<"collection">["form"], members: Iterable<MemberCopies>): object {
    const collection = this.empty(form);
    for (const [member, copies] of members) putMember(collection, this.intern(member), copies);
    return collection;
  }

  private why(value: unknown): string {
    return misfit(this.shape, value, "member") ?? "a field is inherited or hidden, but must be plain data";
  }

  private frozen(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (isA(value, Set) || isBag(value)) {
      for (const method of ["add", "delete", "clear"]) Object.defineProperty(value, method, { value: refuseChange });
    } else {
      for (const part of Object.values(value)) this.frozen(part);
      this.dress(value);
    }
    interned.add(value);
    return Object.freeze(value);
  }
}

function refuseChange(): never {
  throw new Misuse("mutation", "changed a member of a set or a bag, which is frozen. Delete it, and add a new one.");
}

const cached = recentCache<Universe>(256);
const byShape = new WeakMap<Shape, Universe>();

export function universeOf(shape: Shape): Universe {
  const universe = byShape.get(shape) ?? cached(JSON.stringify(shape), () => new Universe(shape));
  byShape.set(shape, universe);
  return universe;
}
