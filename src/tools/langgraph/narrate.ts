// A graph scenario's calls, in the words of graphs: nodes, questions, answers and effects.

import { resultKey } from "../../guard/journal.ts";
import { openQuestions } from "../../guard/langgraph/questions.ts";
import { ERROR, INTERRUPT, isTask, NULL_TASK, RESUME } from "../../guard/langgraph/types.ts";
import { decodeRecord } from "../../guard/record.ts";
import type { RowChange } from "../../guard/store.ts";
import type { Narrator } from "../../model/scenario/plan.ts";
import { brief } from "../../model/scenario/story.ts";
import type { StoredTuple, WriteRow } from "./checkpoints.ts";
import type { Asked, Fired, Sender } from "./world.ts";

type Told = ReturnType<Narrator>;

const routine = (text: string): Told => ({ text, isRoutine: true });

export const narrate: Narrator = (call, args, reply) => {
  const [service, method] = [call.slice(0, call.indexOf(".")), call.slice(call.indexOf(".") + 1)];
  if (service === "checkpoints") return ofCheckpoints(method, args, reply);
  if (service === "guard") return ofGuard(method, args, reply);
  if (call === "questions.ask")
    return { text: `pauses, and asks ${(args[0] as Asked[]).map(({ question }) => brief(question)).join(" and ")}` };
  if (call === "questions.look") return routine("looks at the question");
  if (call === "questions.decide") {
    const { approved, question } = reply as Asked;
    return { text: `brings ${approved ? "an approval" : "a rejection"} of ${brief(question)}` };
  }
  if (method === "investigate")
    return { text: `finds that the effect in doubt ${reply ? "happened" : "did not happen"}` };
  const [{ about, key }, { node }] = args as [Fired, Sender];
  const details = `${about === undefined ? "" : ` for ${brief(about)}`}${key === undefined ? "" : `, with the key ${brief(key)}`}`;
  return { text: `${node === undefined ? "" : `the node ${node} `}fires ${method}${details}` };
};

function ofCheckpoints(method: string, args: readonly unknown[], reply: unknown): Told {
  if (method === "hasStored")
    return {
      text: reply
        ? "finds that its call was stored, and recovers with invoke(null)"
        : "finds nothing of its call, and sends it again",
    };
  if (method === "put") return routine(`stores checkpoint ${stepOf(args[4] as string)}`);
  if (method === "putWrites") return ofWrites(args[3] as WriteRow[]);
  const [latest, rival] = method === "read" ? (reply as StoredTuple[]) : [];
  if (method !== "read" || args[1] !== null || JSON.parse(args[0] as string)[1] !== "")
    return routine("reads a checkpoint");
  if (!latest || rival) return { text: `reads the thread, which ${latest ? "has branched" : "is empty"}` };
  const pendingWrites = latest.writes.map((write) => JSON.parse(write));
  const isAsking = [...openQuestions({ pendingWrites }).values()].some((questions) => questions.length > 0);
  const hasLooseAnswer = pendingWrites.some(([task, channel]) => task === NULL_TASK && channel === RESUME);
  const standing = hasLooseAnswer ? ", with an answer stored" : isAsking ? ", which still shows its question" : "";
  return { text: `reads the thread, at checkpoint ${stepOf(latest.body)}${standing}` };
}

function ofWrites(rows: readonly WriteRow[]): Told {
  const writes = rows.map(([, , text]) => JSON.parse(text) as [string, string, unknown]);
  const [task = NULL_TASK] = writes[0] ?? [];
  if (!isTask(task)) return routine("stores the answer");
  const name = /^~?__pregel_pull, ([^\0]*)/.exec(rows[0][0])?.[1];
  if (name === "__start__") return routine("stores the input");
  const subject = name === undefined ? "a task" : `the node ${name}`;
  const has = (wanted: string): boolean => writes.some(([, channel]) => channel === wanted);
  if (has(INTERRUPT)) return routine(`stores the question of ${subject}`);
  return { text: `stores the ${has(ERROR) ? "error" : "result"} of ${subject}` };
}

function ofGuard(method: string, args: readonly unknown[], reply: unknown): Told {
  if (method === "announce")
    return {
      text: reply
        ? "waits out the lease, and recovers with invoke(null)"
        : "finds nothing of its call, and sends it again",
    };
  if (method === "callOperator")
    return args[0] ? { text: "finds an effect in doubt, and calls an operator" } : routine("is done");
  if (method !== "write") return routine("reads the guard's record");
  const { run, record, entries, durable } = args[1] as RowChange;
  const { owner, open } = decodeRecord(run, record).run;
  if (reply === false) return routine("finds that the guard's record has changed");
  if (entries.some(([key]) => key.startsWith(resultKey("")))) return { text: "the guard records an effect's result" };
  if (owner === null) return { text: "the guard releases the thread" };
  return open.length > 0 && durable
    ? { text: `the guard has an open intent to fire ${open.map(({ name }) => name).join(" and ")}` }
    : routine("the guard updates its record");
}

/** LangGraph's own number for a checkpoint, which is -1 for the input's. */
function stepOf(body: string): number {
  return JSON.parse(body).metadata.step;
}
