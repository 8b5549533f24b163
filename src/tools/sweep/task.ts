import { threadId } from "node:worker_threads";
import { builtIn } from "../../../models/index.ts";
import { RmcError } from "../../base/errors.ts";
import type { FamilyInfo, ModelSource } from "../../model/family.ts";
import { heapGauge, heapWatch } from "../../host/memory.ts";
import { importSource } from "../../host/load/source.ts";
import { Heartbeat } from "../../host/stalls/heartbeat.ts";
import { checkHere } from "../../search/check-here.ts";
import { type Bounds, type GridPoint, failure, type CellResult, resultOf } from "./cell.ts";

/** Where a thread finds a model: a built-in one by its name, and a file by its source. */
export type Origin = string | ModelSource;

/** `name` is what the family was loaded by. */
export function originOf(name: string, family: FamilyInfo): Origin {
  return Object.hasOwn(builtIn, name) ? name : (family.source as ModelSource);
}

/** One check, for one thread. */
export interface CellTask {
  readonly origin: Origin;
  readonly options: GridPoint & Bounds;
  /** Bytes for states. */
  readonly budget: number;
  /** The cells of a `Pulse`. */
  readonly pulse: Int32Array;
}

/** An error in the model is that cell's result, so that the other cells are not lost with it. */
export async function runTask({ origin, options, budget, pulse: cells }: CellTask): Promise<CellResult> {
  try {
    const subject = await (typeof origin === "string" ? builtIn[origin]() : importSource(origin));
    const [pulse, heapIsFull] = [new Heartbeat(cells), heapWatch()];
    const mustStop = (): "max-memory" | undefined => {
      pulse.beat();
      return heapIsFull();
    };
    pulse.start(threadId);
    return resultOf(checkHere(subject, options, { budget, heapBytes: heapGauge(), mustStop }));
  } catch (error) {
    if (error instanceof RmcError) return failure(error.message);
    throw error;
  }
}
