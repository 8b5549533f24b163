import type { Search } from "../../search/search.ts";

/** It ends once learning takes less than this share of a window of milliseconds. */
const [MOST_SHARE, WINDOW] = [0.25, 100];
/** It also ends after this many milliseconds. A model that is still warming up by then is slow, and needs every thread. */
const LONGEST = { warmUp: 1500, learning: 5000 };
/** By this many states, the levels are wide enough to pay for learning twice. */
const MOST_STATES = 20_000;

/**
 * The start of a search, while the calling thread mostly learns and checks. Workers would do all that again and take the
 * core that V8 compiles on, so they wait, and then start from what it has learned.
 */
export class LearningPhase {
  isOver = false;
  private readonly search: Search;
  /** When it was last updated, and the time spent on learning by then, as far back as one window. */
  private readonly samples: (readonly [at: number, learning: number])[] = [];

  constructor(search: Search) {
    this.search = search;
  }

  update(): void {
    const { samples, search } = this;
    const [now, learning] = [search.milliseconds, search.context.thread.space.learningTime];
    this.isOver ||= now > (learning === undefined ? LONGEST.warmUp : LONGEST.learning);
    this.isOver ||= learning !== undefined && search.context.visited.count > MOST_STATES;
    if (this.isOver || learning === undefined) return;
    samples.push([now, learning]);
    while (samples.length > 1 && now - samples[1][0] >= WINDOW) samples.shift();
    const [[then, before]] = samples;
    this.isOver = now - then >= WINDOW && learning - before < MOST_SHARE * (now - then);
  }
}
