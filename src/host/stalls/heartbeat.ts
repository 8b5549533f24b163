// How one thread tells that another has stopped making progress, without any help from it.

/** How often a listener should look. */
export const TICK_MILLISECONDS = 50;
/** How long work may go on after it should have stopped, and how long a heartbeat may be silent. */
export const GRACE_MILLISECONDS = 500;

const CELL = { runs: 0, beats: 1, thread: 2 } as const;

/** The working thread's end. `cells` crosses threads. */
export class Heartbeat {
  readonly cells: Int32Array;

  constructor(cells: Int32Array = new Int32Array(new SharedArrayBuffer(12))) {
    this.cells = cells;
  }

  /** Starts the clock for a piece of work on a thread. */
  start(thread = 0): void {
    Atomics.store(this.cells, CELL.thread, thread);
    Atomics.add(this.cells, CELL.runs, 1);
    this.beat();
  }

  beat(): void {
    Atomics.add(this.cells, CELL.beats, 1);
  }
}

/** The watching thread's end. */
export class HeartbeatListener {
  private readonly cells: Int32Array;
  private runs = 0;
  private beats = 0;
  private startedAt = performance.now();
  /** Ticks and not time, so that a process that was suspended does not wake to find itself stalled. */
  private silentTicks = 0;

  constructor(cells: Int32Array) {
    this.cells = cells;
  }

  get hasStarted(): boolean {
    return this.runs > 0;
  }

  get thread(): number {
    return Atomics.load(this.cells, CELL.thread);
  }

  /** Since the work started, or until it has, since the listener was made. */
  get milliseconds(): number {
    return performance.now() - this.startedAt;
  }

  get isStalled(): boolean {
    return this.silentTicks * TICK_MILLISECONDS >= GRACE_MILLISECONDS;
  }

  tick(): void {
    const [runs, beats] = [Atomics.load(this.cells, CELL.runs), Atomics.load(this.cells, CELL.beats)];
    if (runs !== this.runs) this.startedAt = performance.now();
    this.silentTicks = beats === this.beats ? this.silentTicks + 1 : 0;
    this.runs = runs;
    this.beats = beats;
  }
}
