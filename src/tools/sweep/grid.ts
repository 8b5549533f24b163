// Which checks a sweep makes.
import { RmcError, unknownChoice } from "../../base/errors.ts";
import { grouped } from "../../base/text.ts";
import { configure } from "../../model/configure.ts";
import type { Checkable, FamilyInfo, Params, ParamValue } from "../../model/family.ts";
import type { GridPoint } from "./cell.ts";

const MOST_CELLS = 50_000;

/** The values that each chosen parameter takes, from the smallest. */
export type Ranges = Readonly<Record<string, readonly ParamValue[]>>;

export interface GridSpec {
  readonly preset?: string;
  readonly ranges: Ranges;
  /** The faults to combine. With none, all that the family has. */
  readonly faults: readonly string[];
  /** The most faults in one cell. */
  readonly combine: number;
}

export interface Grid {
  readonly ranges: Ranges;
  readonly choices: readonly GridPoint[];
  /** Parameters that the family refuses together. */
  readonly skipped: readonly { readonly params: Params; readonly reason: string }[];
}

type Subject = Checkable & FamilyInfo & { validate?(params: Params): string | undefined };

/** Every choice of parameters with every set of up to `combine` faults, the empty one included. */
export function gridOf(family: Subject, { preset, ranges, faults, combine }: GridSpec): Grid {
  const known = Object.keys(family.faults ?? {});
  for (const fault of faults) if (!known.includes(fault)) throw unknownChoice("fault", fault, known);
  const sets = subsets(faults.length === 0 ? known : known.filter((fault) => faults.includes(fault)), combine);
  if (Object.values(ranges).reduce((count, values) => count * values.length, sets.length) > MOST_CELLS)
    throw tooLarge();

  let points: Params[] = [{}];
  for (const [name, values] of Object.entries(ranges)) {
    points = points.flatMap((point) => values.map((value) => ({ ...point, [name]: value })));
  }
  const judged = points.map((point) => judge(family, preset, point));
  const skipped = judged.flatMap(({ params, reason }) => (reason ? [{ params, reason }] : []));
  if (skipped.length === points.length) throw new RmcError("bad-parameter", skipped[0].reason);
  const choices = judged.flatMap(({ params, reason }) => (reason ? [] : sets.map((faults) => ({ params, faults }))));
  return { ranges, choices, skipped };
}

/** The subsets with at most `most` members, from the smallest. */
export function subsets(items: readonly string[], most: number): string[][] {
  const all: string[][] = [[]];
  for (const set of all) {
    if (set.length === most) break;
    const from = set.length === 0 ? 0 : items.indexOf(set[set.length - 1]) + 1;
    for (const item of items.slice(from)) if (all.push([...set, item]) > MOST_CELLS) throw tooLarge();
  }
  return all;
}

/** Reads the items of a list such as `1,4..6`, and writes each range of whole numbers out. */
export function expandRanges(list: string): string[] {
  const items: string[] = [];
  for (const item of list.split(",").map((text) => text.trim())) {
    const match = /^(-?\d+)\s*\.\.\s*(-?\d+)$/.exec(item);
    if (!match) {
      items.push(item);
      continue;
    }
    const [from, to] = [Number(match[1]), Number(match[2])];
    if (from > to) throw new RmcError("bad-option", `The range ${item} is empty. Did you mean ${to}..${from}?`);
    if (items.length + to - from >= MOST_CELLS) throw tooLarge();
    for (let step = 0; step <= to - from; step++) items.push(String(from + step));
  }
  return items;
}

/** A value that a parameter can never take is an error. A combination that `validate` refuses only has a reason. */
function judge(family: Subject, preset: string | undefined, point: Params): { params: Params; reason?: string } {
  let refused: { params: Params; reason: string } | undefined;
  const validate = (params: Params): string | undefined => {
    const reason = family.validate?.(params);
    if (reason && typeof reason === "string") refused = { params: { ...params }, reason };
    return reason;
  };
  try {
    return { params: configure({ ...family, validate } as Subject, { preset, params: point }).params };
  } catch (error) {
    if (refused && error instanceof RmcError && error.code === "bad-parameter") return refused;
    throw error;
  }
}

function tooLarge(): RmcError {
  const advice = "Narrow a range, name fewer faults with --fault, or lower --combine.";
  return new RmcError("too-large", `The grid has more than ${grouped(MOST_CELLS)} cells. ${advice}`);
}
