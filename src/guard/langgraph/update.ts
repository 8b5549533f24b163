// An update that comes with an answer. LangGraph applies it to the outermost graph's channels and nowhere else, and
// keeps one for each step, so wherever it would miss the code that acts on it, the answer is refused.
import { isPlainObject } from "../../base/show.ts";
import { GuardError } from "../errors.ts";
import { GraphCommand, isCommand, type Loop, type PregelTask } from "./internals.ts";
import { copy } from "./state.ts";
import { NULL_TASK, PUSH, RESUME, type Tuple } from "./types.ts";

/** The fields that an update is about to change, with the values that they have. An empty channel gives no value. */
export type Before = ReadonlyMap<string, readonly unknown[]>;

export class LostUpdate extends GuardError {
  constructor(reason: string) {
    super(
      "unsupported",
      `The update that came with this answer would be lost, because ${reason}. Nothing was taken. Put the change ` +
        "in the answer itself and let the node apply it, or edit the state with updateState and answer again.",
    );
  }
}

/** Call it before the loop's first tick. */
export function valuesBefore({ input, channels }: Loop): Before | null {
  if (!isCommand(input) || input.resume === undefined || !input.update) return null;
  const fields = new GraphCommand(input)._updateAsTuples().map(([field]) => field);
  return new Map(fields.map((field) => [field, channels[field]?.isAvailable() ? [copy(channels[field].get())] : []]));
}

export function inputBefore({ input, path }: PregelTask, before: Before): unknown {
  if (!isPlainObject(input) || path?.[0] === PUSH) return undefined;
  const kept = Object.entries(input).filter(([field]) => !before.has(field));
  const restored = [...before].flatMap(([field, value]) =>
    field in input && value.length > 0 ? [[field, value[0]]] : [],
  );
  return Object.fromEntries([...kept, ...restored]);
}

export function checkFirstUpdate(head: Tuple | undefined): void {
  if (head?.pendingWrites?.some(([task, channel]) => task === NULL_TASK && channel !== RESUME))
    throw new LostUpdate("an earlier answer in this step came with one too");
}

export function checkReachesSend({ name, input, path }: PregelTask, before: Before): void {
  const field = path?.[0] === PUSH && isPlainObject(input) ? [...before.keys()].find((key) => key in input) : undefined;
  if (field !== undefined) throw new LostUpdate(`node "${name}" was sent its own copy of "${field}"`);
}

export function checkReachesSubgraph({ channels }: Loop, before: Before): void {
  const field = [...before.keys()].find((key) => key in channels);
  if (field !== undefined) throw new LostUpdate(`a subgraph that is under way has its own copy of "${field}"`);
}
