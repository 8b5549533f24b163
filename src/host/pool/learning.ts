import type { Search } from "../../search/search.ts";

const WINDOW = 100;
const MOST_SHARE = 0.4;
const LONGEST = 4000;

/**
 * The start of a search, while the calling thread mostly learns and checks. Workers would do all that again and take the
 * core that V8 compiles on, so they wait, and then start from what it has learned.
 */
export class LearningPhase {
  isOver = false;
  private readonly search: Search;
  /** When it was last updated, and the time spent on learning by then, as far back as one window. */
  private readonly samples: (readonly [at: number, learning: number])[];

  constructor(search: Search) {
    this.search = search;
    this.samples = [[performance.now(), 0]];
  }

  update(): void {
    const { samples, search } = this;
    if (this.isOver) return;
    const [now, learning] = [performance.now(), search.context.thread.space.learningTime];
    while (samples.length > 1 && now - samples[1][0] >= WINDOW) samples.shift();
    const [[then, before]] = samples;
    samples.push([now, learning]);
    const isCalm = now - then >= WINDOW && learning - before < MOST_SHARE * (now - then);
    this.isOver = isCalm || search.milliseconds > LONGEST;
  }
}
