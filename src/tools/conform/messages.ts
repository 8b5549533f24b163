import { z } from "zod";
import { type AdapterMessage, PROTOCOL, STEPS } from "./protocol.ts";

const name = z.string().min(1).max(200);
const text = z.string();
const step = z.enum(STEPS);
const id = z.int();

const citation = z.object({
  probes: z.array(name),
  case: name.optional(),
  findings: z.array(name),
  says: text.min(1),
  url: z.url(),
});

const described = {
  protocol: z.literal(PROTOCOL, `this rmc speaks protocol ${PROTOCOL} only`),
  framework: name,
  versions: z.record(name, name),
  store: name,
  storage: z.enum(["framework", "adapter"]),
  settings: z.record(name, z.array(name).min(1)).optional(),
  faults: z.array(name).optional(),
  durability: z.enum(["sync", "async", "exit"]).nullish(),
  lease: z.union([z.number().positive().max(600_000), z.literal("adjustable")]).nullish(),
  namedForks: z.boolean().optional(),
  unsupported: z.record(name, text).optional(),
  documented: z.array(citation).optional(),
  notes: z.array(text).optional(),
};

const result = <S extends string, F extends z.ZodRawShape>(status: S, fields: F) =>
  z.object({ type: z.literal("result"), id, status: z.literal(status), ...fields });

const message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("point"), id, name }),
  z.object({ type: z.literal("effect"), id, step, value: name.nullish() }),
  z.discriminatedUnion("status", [
    result("parked", { address: z.unknown().optional() }),
    result("done", {}),
    result("refused", { message: text, code: name.nullish() }),
    result("in-doubt", { step }),
    result("resolved", {}),
    result("inspected", { amounts: z.array(z.unknown()) }),
    result("described", described),
    result("unsupported", { message: text }),
    result("error", { message: text, code: name.nullish() }),
  ]),
]);

export type Numbered = AdapterMessage & { id: number };

/** Reads one message of an adapter. A string says what is wrong with it. */
export function parseMessage(line: string): Numbered | string {
  const shown = line.length > 200 ? `${line.slice(0, 200)}…` : line;
  let json: unknown;
  try {
    json = JSON.parse(line);
    // An address is sent back later, so turn away nesting too deep to write.
    JSON.stringify(json);
  } catch {
    return `sent a message that is not JSON: ${shown}`;
  }
  const parsed = message.safeParse(json);
  if (parsed.success) return parsed.data;
  const [{ path, message: problem }] = parsed.error.issues;
  return `sent a message outside the protocol (${[path.join("."), problem].filter(Boolean).join(": ")}): ${shown}`;
}
