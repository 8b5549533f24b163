// The paper's grid: several processes give the same answer to one waiting run, at once.
import { Racer, readLedger, type Setup } from "./racers.ts";

export interface Cell {
  racers: number;
  /** How often the gated effect fired, in each round. */
  stock: number[];
  guarded: number[];
}

export async function raceGrid(setup: Setup, sizes: readonly number[], rounds: number): Promise<Cell[]> {
  // The first one makes the tables: LangGraph's savers cannot do that side by side.
  const all = [await Racer.start(setup)];
  try {
    while (all.length < Math.max(...sizes)) all.push(await Racer.start(setup));
    const cells: Cell[] = [];
    for (const size of sizes) {
      const cell: Cell = { racers: size, stock: [], guarded: [] };
      for (let round = 0; round < rounds; round++) {
        for (const kind of ["stock", "guarded"] as const) {
          const thread = `${kind}-${size}-${round}`;
          await race(all.slice(0, size), thread, kind === "stock");
          cell[kind].push(
            readLedger(setup.ledger).filter((entry) => entry.thread === thread && entry.step === "pay").length,
          );
        }
      }
      cells.push(cell);
    }
    return cells;
  } finally {
    await Promise.all(all.map((racer) => racer.kill()));
  }
}

/** No racer goes on to pay until each has taken the answer or been refused, so the result owes nothing to timing. */
async function race(racers: readonly Racer[], thread: string, stock: boolean): Promise<void> {
  const started = await racers[0].call({ thread, stock, input: { order: thread } });
  const stop = { at: "pay:answered", how: "hold" } as const;
  const replies = racers.map((racer) => racer.call({ thread, stock, answer: "yes", stop }));
  await Promise.all(racers.map((racer, index) => Promise.race([racer.stopped(thread), replies[index]])));
  for (const racer of racers) racer.go(thread);
  const all = await Promise.all(replies);
  if (started !== "parked" || !all.includes("done") || all.some((reply) => reply !== "done" && reply !== "busy")) {
    throw new Error(`The race on ${thread} went wrong: ${[started, ...all].join(", ")}`);
  }
}
