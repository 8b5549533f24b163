// What search.json says of a saved search. Its field names are the format's, which docs/large-searches.md describes.
import type { Params } from "../../model/family.ts";
import type { FirstDepths, LevelResults } from "../../search/bfs/levels.ts";
import type { Packages } from "./packages.ts";

export type Stream = "states" | "fingerprints" | "frontier" | "nodes" | "edges" | "links" | "records";

/** A run of little-endian 32-bit words from one stream, in a file that is never changed once it is listed. */
export interface Piece {
  readonly stream: Stream;
  readonly file: string;
  readonly words: number;
  readonly checksum: string;
}

/** What a search must match in order to go on from a save. */
export interface SaveSubject {
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
  readonly properties: readonly string[];
  readonly store: string;
  readonly identity: string;
  /** Present if its states stand for all their renamings. */
  readonly symmetry?: true;
  /** Format 1 has none. */
  readonly packages?: Packages;
}

export interface Manifest {
  readonly subject: SaveSubject;
  /** Format 1 does not say which steps changed nothing. */
  readonly ledger: Pick<LevelResults, "levels" | "fired" | "edges"> & {
    readonly moved?: number[];
    readonly sightings: Pick<FirstDepths, "everTrue" | "everFalse" | "stuckFalse"> & Partial<FirstDepths>;
  };
  readonly pieces: readonly Piece[];
  /** For a model whose sets and bags, or whose bindings, are numbered as they occur. */
  readonly numbering?: { readonly room: number; readonly registries: readonly (readonly string[])[] };
}

export function manifestOf(
  subject: SaveSubject,
  results: LevelResults,
  pieces: readonly Piece[],
  numbering: Manifest["numbering"],
): Manifest {
  const { firstDepths: sightings, ...totals } = results;
  return { subject, ledger: { ...totals, sightings }, pieces, numbering };
}

/** Where a save does not say which steps changed nothing, there is no warning about those that it took. */
export function resultsIn({ ledger }: Manifest): LevelResults {
  const { levels, fired, edges, sightings, moved = fired.map(Math.sign) } = ledger;
  const { idleFalse = sightings.stuckFalse.map(() => -1) } = sightings;
  return { levels, fired, moved, edges, firstDepths: { stepFalse: [], startFalse: [], ...sightings, idleFalse } };
}
