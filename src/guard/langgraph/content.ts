// What a value says, apart from what LangChain adds to it and what a checkpointer takes away.
import { canonical } from "../json.ts";

interface Message {
  getType?(): string;
  role?: unknown;
  content?: unknown;
  name?: unknown;
  tool_calls?: readonly { id?: string; name: string; args: unknown }[];
  tool_call_id?: unknown;
}

/** A message without its id, which a reducer gives it in place, or its usage figures. Undefined for anything else. */
export function messageContent(value: object): object | undefined {
  const message = value as Message;
  if (!("content" in value)) return undefined;
  if (typeof message.getType !== "function") {
    const { id, ...rest } = value as { id?: unknown };
    return typeof message.role === "string" && id !== undefined ? rest : undefined;
  }
  const calls = message.tool_calls?.map(({ id, name, args }) => ({ id, name, args })) ?? [];
  return { from: message.getType(), text: message.content, name: message.name, calls, answers: message.tool_call_id };
}

/** Text that is the same for a value as it was made and as it comes back from a checkpoint. */
export const contentOf = (value: unknown): string => canonical(value, { replace: messageContent });
