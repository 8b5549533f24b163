// Moves a store to and from pieces. Finished levels never change, so each save adds only what is new.
import { RmcError } from "../../base/errors.ts";
import type { SearchContext } from "../../search/bfs/bfs.ts";
import type { LevelResults } from "../../search/bfs/levels.ts";
import type { SaveFolder } from "./folder.ts";
import type { Piece, Stream } from "./manifest.ts";

const WORDS_AT_ONCE = 2 ** 14;

/** Writes what `earlier` pieces lack, and gives the pieces of the new save. */
export function writePieces(
  folder: SaveFolder,
  context: SearchContext,
  results: LevelResults,
  earlier: readonly Piece[],
): Piece[] {
  const { width, graph, levels, keys, links } = context.visited.arrays;
  const { records } = context.thread.expander;
  const [levelStart, states] = results.levels.slice(-2);
  const pieces = earlier.filter(({ stream }) => stream !== "frontier");
  const saved = (stream: Stream): number => pieces.reduce((sum, p) => sum + (p.stream === stream ? p.words : 0), 0);
  const write = (stream: Stream, parts: Iterable<Int32Array>): void => {
    pieces.push(folder.writePiece(stream, results.levels.length - 2, parts));
  };
  const append = (stream: Stream, array: Int32Array, end: number): void =>
    write(stream, [array.subarray(saved(stream), end)]);

  if (levels) {
    write("fingerprints", fingerprintsBetween(keys, saved("fingerprints") / 3, states));
    append("frontier", levels.frontier.words, (states - levelStart) * width);
  } else write("states", statesBetween(context, saved("states") / width, states));
  if (graph) {
    append("nodes", graph.nodes, levelStart * graph.nodeWords);
    append("edges", graph.edges, results.edges * 2);
  }
  if (links && records) {
    append("links", links, states * records.linkWords);
    append("records", records.words.subarray(records.start), records.end - records.start);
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
  const { width } = visited.arrays;
  const makeRoom = (more: number): void => {
    const work = visited.makeRoom(more);
    let step = work.next([]);
    while (!step.done) step = work.next([thread.run(step.value)]);
    if (step.value) return;
    const problem = `The search in ${folder.path} needs more memory than the limit allows.`;
    throw new RmcError("out-of-memory", `${problem} Raise it.`);
  };
  /** Each is a whole number of runs of `unit` words. */
  function* chunksOf(stream: Stream, unit = 1): Generator<Int32Array> {
    for (const piece of pieces) {
      if (piece.stream === stream) yield* folder.readPiece(piece, unit * Math.ceil(WORDS_AT_ONCE / unit));
    }
  }
  const fill = (stream: Stream, array: Int32Array | undefined): void => {
    let filled = 0;
    for (const chunk of chunksOf(stream)) {
      array?.set(chunk, filled);
      filled += chunk.length;
    }
  };

  visited.restoreCounts(0, results.edges);
  if (visited.arrays.levels) {
    visited.beginLevel(levelStart);
    makeRoom(states);
    const { keys, levels } = visited.arrays;
    for (const chunk of chunksOf("fingerprints", 3)) {
      for (let at = 0; at < chunk.length; at += 3) {
        keys[2 * chunk[at + 1] - 2] = chunk[at];
        keys[2 * chunk[at + 1] - 1] = chunk[at + 2];
      }
    }
    fill("frontier", levels?.next.words);
    thread.inserter.place(visited.arrays, 0, states);
    visited.restoreCounts(states, results.edges);
  }
  for (const chunk of chunksOf("states", width)) {
    const count = chunk.length / width;
    makeRoom(count);
    thread.inserter.storeAt(visited.arrays, visited.count, chunk);
    visited.restoreCounts(visited.count + count, results.edges);
  }
  fill("nodes", visited.arrays.graph?.nodes);
  fill("edges", visited.arrays.graph?.edges);
  fill("links", visited.arrays.links);
  const { records } = thread.expander;
  for (const chunk of chunksOf("records")) {
    const at = records?.allocate(chunk.length);
    records?.words.set(chunk, at);
  }
}

/** They are saved whole, so that a save does not depend on how they were compressed. */
function* statesBetween(
  { visited: { arrays }, thread }: SearchContext,
  from: number,
  to: number,
): Generator<Int32Array> {
  const step = Math.ceil((16 * WORDS_AT_ONCE) / arrays.width);
  for (let first = from; first < to; first += step) {
    const end = Math.min(to, first + step);
    const { words, base } = thread.inserter.read(arrays, first, end);
    yield words.subarray((first - base) * arrays.width, (end - base) * arrays.width);
  }
}

/** Each is saved as its first half, one more than its state's index, and its second half. */
function* fingerprintsBetween(keys: Int32Array, from: number, to: number): Generator<Int32Array> {
  const chunk = new Int32Array(3 * WORDS_AT_ONCE);
  for (let index = from; index < to; ) {
    let at = 0;
    for (; at < chunk.length && index < to; index++) {
      chunk[at++] = keys[2 * index];
      chunk[at++] = index + 1;
      chunk[at++] = keys[2 * index + 1];
    }
    yield chunk.subarray(0, at);
  }
}
