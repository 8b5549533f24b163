// Turns what a caller passed to `invoke` into a request for the core, and an admitted call back into LangGraph's input.
import { isPlainObject } from "../../base/show.ts";
import type { CallRequest } from "../core/admit.ts";
import type { Call } from "../core/run.ts";
import { badUsage, unsupported } from "../errors.ts";
import { digestOf } from "../options.ts";
import { contentOf, messageContent } from "./content.ts";
import { GraphCommand, isCommand } from "./internals.ts";
import { isTaken, positionOf, tasksOf } from "./questions.ts";
import { isInterruptId, type Saver, type Tuple } from "./types.ts";

/** What a call carries besides answers. */
interface Payload {
  input?: unknown;
  update?: unknown;
  goto?: string[];
}

/** The input to a call, encoded by the saver's own serializer. */
export interface EncodedInput {
  readonly answers: Record<string, string> | string | null;
  readonly payload: string | null;
  readonly digest: string;
}

async function encode({ serde }: Saver, value: unknown): Promise<string> {
  const [type, data] = await serde.dumpsTyped(value);
  return `${type}:${Buffer.from(data).toString("base64")}`;
}

/** A retry may send the same fields in another order, and messages that have been given ids since. */
async function encodeSorted(saver: Saver, value: unknown): Promise<string> {
  const sorted = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(sorted);
    if (isCommand(part)) return sorted({ lg_name: part.lg_name, update: part.update, goto: part.goto });
    const content = typeof part === "object" && part !== null ? messageContent(part) : undefined;
    if (content) return sorted(content);
    if (!isPlainObject(part)) return part;
    const keys = Object.keys(part).sort();
    return Object.fromEntries(keys.map((key) => [key, sorted(part[key])]));
  };
  try {
    return await encode(saver, sorted(value));
  } catch {
    return contentOf(value);
  }
}

function decode({ serde }: Saver, text: string): Promise<unknown> {
  const colon = text.lastIndexOf(":");
  return serde.loadsTyped(text.slice(0, colon), new Uint8Array(Buffer.from(text.slice(colon + 1), "base64")));
}

/** `at` and `forkName` are the config's `checkpoint_id` and `fork_id`. `sent` is the input before an agent added to it. */
export async function encodedInputOf(
  saver: Saver,
  input: unknown,
  at: string | null,
  forkName: string | null,
  sent: unknown = input,
): Promise<EncodedInput> {
  const resume = isCommand(input) ? (input.resume ?? null) : null;
  if (resume === null && forkName === null) {
    if (input === null || input === undefined) return { answers: null, payload: null, digest: "" };
    // This input goes to LangGraph as it is, and may even be beyond the serializer. Only a recovery needs the copy.
    const payload = await (async () => encode(saver, payloadOf(input)))().catch(() => null);
    return { answers: null, payload, digest: digestOf(null, await encodeSorted(saver, sent)) };
  }
  const extra = payloadOf(input);
  const payload = extra && (await encode(saver, extra));
  const answers = resume === null ? null : await encodeAnswers(saver, resume);
  return { answers, payload, digest: digestOf(at, forkName, JSON.stringify(answers), payload) };
}

function payloadOf(input: unknown): Payload | null {
  if (!isCommand(input)) return input === null || input === undefined ? null : { input };
  const goto = [input.goto ?? []].flat();
  if (!goto.every((node) => typeof node === "string")) {
    throw unsupported("A Command that answers or forks may go to nodes by name, but not by Send.");
  }
  return input.update || goto.length > 0 ? { update: input.update, goto } : null;
}

async function encodeAnswers(saver: Saver, resume: unknown): Promise<Record<string, string> | string> {
  const ids = typeof resume === "object" ? Object.keys(resume as object).sort() : [];
  if (ids.length === 0 || !ids.every(isInterruptId)) return encode(saver, resume);
  const answers: Record<string, string> = {};
  for (const id of ids) answers[id] = await encode(saver, (resume as Record<string, unknown>)[id]);
  return answers;
}

/** The request for a call that is not a fork. */
export function requestFor(
  input: unknown,
  { answers, payload, digest }: EncodedInput,
  at: string | null,
  id: string | null,
  isSpent: boolean,
): CallRequest {
  if (answers !== null) return { kind: "answer", at, digest, answers, payload };
  if (input === null || input === undefined) return { kind: "recover", at };
  return { kind: "input", at, digest, id, isSpent, payload, reruns: isCommand(input) };
}

/** A fork's one answer. If it names an interrupt, that must be the one which was asked at `source`. */
export function forkAnswer({ answers }: EncodedInput, source: Tuple): string | null {
  if (answers === null || typeof answers === "string") return answers;
  const [[id, answer], ...more] = Object.entries(answers);
  const asked = [...tasksOf(source).values()].flatMap((task) => task.questions);
  if (more.length === 0 && asked.includes(id)) return answer;
  throw badUsage("A fork takes one answer, to the interrupt at the checkpoint that it starts from.");
}

/**
 * The input that carries `call` on from `head`: whatever of it has not reached the checkpoints yet. It is the same
 * for the first caller and for any that recovers. Answers by interrupt id go into `answers`, which the input holds.
 */
export async function inputFor(
  saver: Saver,
  call: Call,
  head: Tuple | undefined,
  answers: Record<string, unknown>,
): Promise<unknown> {
  const { head: id, waiting } = positionOf(head);
  const payload =
    call.payload !== null && call.from === id ? ((await decode(saver, call.payload)) as Payload | null) : null;
  if (payload && "input" in payload) return payload.input;

  const tasks = tasksOf(head);
  const command = new GraphCommand(payload);
  for (const [question, answer] of Object.entries(call.answers)) {
    if (waiting.includes(question) && !isTaken(answer, tasks)) {
      answers[question] = await decode(saver, answer.value);
      command.resume = answers;
    }
    // A fork's answer is filed under its checkpoint, since the interrupt there has no id until it is reached.
    if (question === id && [...tasks.values()].every((task) => task.answers === 0)) {
      command.resume = await decode(saver, answer.value);
    }
  }
  // Once the answers are taken, an update that came with them is stored. Sent alone, it would start the step anew.
  const isUpdateDue = payload !== null && Object.keys(call.answers).length === 0;
  return command.resume !== undefined || isUpdateDue ? command : null;
}
