// Finds where a thread stands, from the saver's checkpoints and the guard's anchors.
import { chooseHead, mayRestart } from "../core/order.ts";
import { ROOT, type RunRecord } from "../core/run.ts";
import { allowed } from "../errors.ts";
import { copyForFork } from "./fork.ts";
import { withLatestQuestions } from "./superseded.ts";
import { at, type Config, checkpointOf, namespaceOf, type Saver, type Tuple } from "./types.ts";

const PAGE = 16;

export interface Head {
  readonly tuple: Tuple | undefined;
  /** False for the start of a fork that was admitted and has yet to be copied into the saver. */
  readonly isStored: boolean;
}

/** The head of the namespace that `config` names. A saver alone would give the newest id, whoever wrote it. */
export async function findHead(saver: Saver, config: Config, run: RunRecord): Promise<Head> {
  const { tuple, isStored } = await storedHead(saver, config, run);
  return { tuple: tuple && withLatestQuestions(tuple), isStored };
}

async function storedHead(saver: Saver, config: Config, run: RunRecord): Promise<Head> {
  const namespace = namespaceOf(config);
  const anchor = Object.hasOwn(run.anchors, namespace) ? run.anchors[namespace] : undefined;
  const latest = await saver.getTuple(at(config, null));
  if (anchor === undefined || latest?.checkpoint.id === anchor) return { tuple: latest, isStored: true };
  const isRoot = namespace === ROOT;
  if (!latest && isRoot && mayRestart(run)) return { tuple: undefined, isStored: true };

  const anchored = await saver.getTuple(at(config, anchor));
  const source = !anchored && isRoot && run.copyOf !== null && (await saver.getTuple(at(config, run.copyOf)));
  if (source) return { tuple: copyForFork(source, anchor, run.call?.answers[anchor] !== undefined), isStored: false };

  const newer = await newerThan(saver, config, anchor);
  const links = newer.map((tuple) => ({ id: tuple.checkpoint.id, parent: checkpointOf(tuple.parentConfig) }));
  const head = allowed(String(config.configurable?.thread_id), chooseHead(run, anchor, anchored !== undefined, links));
  return { tuple: newer.find((tuple) => tuple.checkpoint.id === head) ?? anchored, isStored: true };
}

/** Newest first. It asks by the page, since a saver loads all that it is asked for before it yields any. */
async function newerThan(saver: Saver, config: Config, anchor: string): Promise<Tuple[]> {
  const newer: Tuple[] = [];
  for (let asked = PAGE; ; asked += PAGE) {
    for await (const tuple of saver.list(at(config, null), { limit: PAGE, before: newer.at(-1)?.config })) {
      if (tuple.checkpoint.id <= anchor) return newer;
      newer.push(tuple);
    }
    if (newer.length < asked) return newer;
  }
}
