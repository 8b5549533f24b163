// The checkpointer that a graph is handed: LangGraph's own base class and serializer, on the scenario's database.
import { BaseCheckpointSaver, copyCheckpoint, emptyCheckpoint } from "@langchain/langgraph";
import {
  at,
  type Checkpoint,
  type Config,
  checkpointOf,
  ERROR,
  INTERRUPT,
  type Metadata,
  namespaceOf,
  RESUME,
  type StoredWrite,
  type Tuple,
  type Write,
} from "../../guard/langgraph/types.ts";
import { currentSandbox, Sandbox } from "../../host/scenario/sandbox.ts";
import type { Choose, Remote } from "../../model/scenario/spec.ts";
import type { Checkpoints, Space, StoredTuple, WriteRow, Writer } from "./checkpoints.ts";

/** A task has one write to each of these, which a later one replaces. They sort first, the last of them before the rest. */
const SINGLE = [ERROR, "__scheduled__", INTERRUPT, RESUME];

const placeOf = (config: Config): Space => JSON.stringify([config.configurable?.thread_id, namespaceOf(config)]);

/**
 * Makes checkpoint ids depend on this life alone. An id is the time, and a count that LangGraph keeps for the whole
 * process of the ids made within that millisecond. So the life's date moves on with each id, and before each step an id
 * is made at an earlier time, which starts the count again.
 */
export function steadyCheckpointIds(): void {
  const sandbox = currentSandbox() as Sandbox;
  const earlier = new Sandbox({ onHazard() {}, onTimer() {}, onUncaught() {} }, 0);
  sandbox.drift = 1;
  sandbox.driftPerDraw = 1;
  sandbox.beforeStep = () => void earlier.enter(() => 0, emptyCheckpoint);
  sandbox.beforeStep();
}

export class ScenarioSaver extends BaseCheckpointSaver {
  readonly #database: Remote<Checkpoints>;
  readonly #writer: Writer;
  readonly #choose: Choose;

  constructor(database: Remote<Checkpoints>, writer: Writer, choose: Choose) {
    super();
    this.#database = database;
    this.#writer = writer;
    this.#choose = choose;
  }

  async getTuple(config: Config): Promise<Tuple | undefined> {
    const place = placeOf(config);
    const found = await this.#database.read(place, checkpointOf(config));
    if (found.length <= 1) return found[0] && this.#tupleOf(config, found[0]);
    const names = found.map((_, index) => Symbol(`branch ${index + 1} as the latest`));
    const latest = found[names.indexOf(await this.#choose(...names))];
    await this.#database.decide(
      place,
      [...new Set([latest, ...found])].map(({ id }) => id),
    );
    return this.#tupleOf(config, latest);
  }

  async *list(config: Config, { limit, before }: { limit?: number; before?: Config } = {}): AsyncGenerator<Tuple> {
    const [last, only] = [checkpointOf(before), checkpointOf(config)];
    const all = await this.#database.list(placeOf(config));
    const wanted = all.filter(({ id }) => (last === null || id < last) && (only === null || id === only));
    for (const stored of wanted.slice(0, limit)) yield this.#tupleOf(config, stored);
  }

  async put(config: Config, checkpoint: Checkpoint, metadata: Metadata): Promise<Config> {
    const parent = checkpointOf(config);
    const body = await this.#dump({ checkpoint: copyCheckpoint(checkpoint), metadata, parent });
    await this.#database.put(this.#writer, placeOf(config), checkpoint.id, parent, body);
    return at(config, checkpoint.id);
  }

  async putWrites(config: Config, writes: Write[], task: string, path = ""): Promise<void> {
    const rows = writes.map(async ([channel, value], index): Promise<WriteRow> => {
      const single = SINGLE.indexOf(channel);
      const position = String(single < 0 ? SINGLE.length + index : SINGLE.length - 1 - single).padStart(6, "0");
      // Bytes are the one value that the serializer does not write as JSON.
      const stored = value instanceof Uint8Array ? [task, channel, [...value], "bytes"] : [task, channel, value];
      return [`${path}\0${task}\0${position}`, single >= 0, await this.#dump(stored)];
    });
    await this.#database.putWrites(this.#writer, placeOf(config), checkpointOf(config) ?? "", await Promise.all(rows));
  }

  async deleteThread(): Promise<never> {
    throw new Error("A graph scenario's checkpointer cannot delete a thread.");
  }

  async #tupleOf(config: Config, { id, body, writes }: StoredTuple): Promise<Tuple> {
    const { checkpoint, metadata, parent } = await this.#load<
      Pick<Tuple, "checkpoint" | "metadata"> & { parent: string | null }
    >(body);
    // Whatever this life makes from now on is later than what it has read.
    (currentSandbox() as Sandbox).drift += Math.max(0, Date.parse(checkpoint.ts) + 2 - Date.now());
    const loaded = await Promise.all(writes.map((text) => this.#load<[string, string, number[], string?]>(text)));
    const pendingWrites = loaded.map(
      ([task, channel, value, form]): StoredWrite => [task, channel, form ? Uint8Array.from(value) : value],
    );
    return {
      config: at(config, id),
      checkpoint,
      metadata,
      pendingWrites,
      ...(parent && { parentConfig: at(config, parent) }),
    };
  }

  async #dump(value: unknown): Promise<string> {
    return Buffer.from((await this.serde.dumpsTyped(value))[1]).toString();
  }

  #load<T>(text: string): Promise<T> {
    return this.serde.loadsTyped("json", Buffer.from(text)) as Promise<T>;
  }
}
