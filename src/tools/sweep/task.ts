import { threadId } from "node:worker_threads";
import { RmcError } from "../../base/errors.ts";
import { importSource } from "../../host/load/source.ts";
import { heapGauge, heapWatch, noteUse } from "../../host/memory.ts";
import { Heartbeat } from "../../host/stalls/heartbeat.ts";
import { configure } from "../../model/configure.ts";
import type { ModelSource } from "../../model/family.ts";
import { searchHere, searchLater } from "../../search/check-here.ts";
import { searchConfig } from "../../search/options.ts";
import { catalog } from "../catalog.ts";
import { type Bounds, type CellResult, failure, type GridPoint, resultOf } from "./cell.ts";

/** One check, for one thread. */
export interface CellTask {
  readonly source: ModelSource;
  readonly options: GridPoint & Bounds;
  /** Bytes for states. */
  readonly budget: number;
  /** The cells of a `Heartbeat`. */
  readonly heartbeat: Int32Array;
}

/** An error in the model is that cell's result, so that the other cells are not lost with it. */
export async function runTask({ source, options, budget, heartbeat: cells }: CellTask): Promise<CellResult> {
  try {
    const config = searchConfig(options);
    const instance = configure(await importSource(source, catalog), config);
    const [heartbeat, heapIsFull] = [new Heartbeat(cells), heapWatch()];
    const mustStop = (): "max-memory" | undefined => {
      heartbeat.beat();
      return heapIsFull();
    };
    heartbeat.start(threadId);
    const host = { budget, heapBytes: heapGauge(), onUse: noteUse, mustStop };
    return resultOf(await (instance.definition.dynamics.isAsync ? searchLater : searchHere)(instance, config, host));
  } catch (error) {
    if (error instanceof RmcError) return failure(error.message);
    throw error;
  }
}
