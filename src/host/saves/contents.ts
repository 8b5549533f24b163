// Moves a store to and from pieces. Finished levels never change, so each save adds only what is new.
import { RmcError } from "../../base/errors.ts";
import type { SearchContext } from "../../search/bfs/bfs.ts";
import type { LevelResults } from "../../search/bfs/levels.ts";
import type { VisitedArrays } from "../../search/visited/arrays.ts";
import { placeAll, shardsOf, shardWords, type Table } from "../../search/visited/table.ts";
import { wordCodeFor } from "../../search/visited/word-code.ts";
import type { SaveFolder } from "./folder.ts";
import type { Piece, Stream } from "./manifest.ts";

const REHASH_STATES = 4096;

/** Writes what `earlier` pieces lack, and gives the pieces of the new save. */
export function writePieces(
  folder: SaveFolder,
  arrays: VisitedArrays,
  results: LevelResults,
  earlier: readonly Piece[],
): Piece[] {
  const { width, graph, frontier, table } = arrays;
  const [levelStart, states] = results.levels.slice(-2);
  const pieces = earlier.filter(({ stream }) => stream !== "frontier");
  const saved = (stream: Stream): number => pieces.reduce((sum, p) => sum + (p.stream === stream ? p.words : 0), 0);
  const write = (stream: Stream, parts: Iterable<Int32Array>): void => {
    pieces.push(folder.writePiece(stream, results.levels.length - 2, parts));
  };
  const append = (stream: Stream, array: Int32Array, end: number): void =>
    write(stream, [array.subarray(saved(stream), end)]);

  if (arrays.exact) {
    append("states", frontier.words, states * width);
  } else {
    write("fingerprints", slotsBetween(table, saved("fingerprints") / table.slotWords, states));
    append("frontier", frontier.words, (states - levelStart) * width);
  }
  if (graph) {
    append("nodes", graph.nodes, levelStart * graph.nodeWords);
    append("edges", graph.edges, results.edges * 2);
  }
  return pieces;
}

/** Fills an empty store from a save. */
export function readPieces(
  folder: SaveFolder,
  { visited, thread }: SearchContext,
  results: LevelResults,
  pieces: readonly Piece[],
): void {
  const [levelStart, states] = results.levels.slice(-2);
  const sizing = visited.presize(levelStart, states, results.edges);
  let step = sizing.next([]);
  while (!step.done) step = sizing.next(step.value ? [thread.run(step.value)] : []);
  if (!step.value) {
    throw new RmcError(
      "out-of-memory",
      `The search in ${folder.path} needs more memory than the limit allows. Raise it.`,
    );
  }

  const { next, graph, table, exact } = visited.arrays;
  const arrays = { states: next.words, frontier: next.words, nodes: graph?.nodes, edges: graph?.edges };
  const filled = { states: 0, frontier: 0, nodes: 0, edges: 0 };
  for (const piece of pieces) {
    for (const chunk of folder.readPiece(piece)) {
      if (piece.stream === "fingerprints") {
        placeAll(table, chunk, chunk.length);
      } else {
        arrays[piece.stream]?.set(chunk, filled[piece.stream]);
        filled[piece.stream] += chunk.length;
      }
    }
  }
  if (exact) rebuildTable(visited.arrays, states);
}

function rebuildTable({ next, table, width }: VisitedArrays, states: number): void {
  const { hashAll } = wordCodeFor(width, true);
  const slots = new Int32Array(2 * REHASH_STATES);
  for (let first = 0; first < states; first += REHASH_STATES) {
    const count = Math.min(REHASH_STATES, states - first);
    hashAll(next.words.subarray(first * width), count, slots);
    for (let i = 0; i < count; i++) slots[2 * i + 1] = first + i + 1;
    placeAll(table, slots, 2 * count);
  }
}

/** The slots of the states from index `from` up to `to`, a shard at a time. */
function* slotsBetween(table: Table, from: number, to: number): Generator<Int32Array> {
  const { slots, slotWords, stride } = table;
  const chosen = new Int32Array(shardWords(table));
  for (let shard = 0; shard < shardsOf(table); shard++) {
    let words = 0;
    for (let slot = shard * stride; slot < shard * stride + chosen.length; slot += slotWords) {
      if (slots[slot + 1] <= from || slots[slot + 1] > to) continue;
      for (let word = 0; word < slotWords; word++) chosen[words++] = slots[slot + word];
    }
    yield chosen.subarray(0, words);
  }
}
