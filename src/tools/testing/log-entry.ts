import { RmcError } from "../../base/errors.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { printable } from "../../base/text.ts";
import { copyOf } from "../../base/values.ts";
import { parseJson } from "../../formats/read.ts";
import type { RecordedStep } from "../../formats/trace/recording.ts";

/** What one line of a log says. Gives nothing for a blank line or a comment. */
export function recordedStepOf(entry: unknown, line: number): RecordedStep | undefined {
  const refuse = (cause: string): RmcError =>
    new RmcError("bad-log", `Line ${line} of the log is damaged: ${printable(cause)}.`);
  // The line may be needed again later, and whoever gave the object may reuse it meanwhile.
  if (typeof entry !== "string") return copyOf(fromObject(entry, refuse));
  const text = entry.trim();
  if (/^($|#|\/\/)/.test(text)) return undefined;
  if (text.startsWith("[")) throw refuse("a log has one entry on each line, and is not a JSON array");
  if (!/^["{]/.test(text)) return { action: text };
  const parsed = parseJson(text, refuse);
  return typeof parsed === "string" ? { action: parsed } : fromObject(parsed, refuse);
}

function fromObject(entry: unknown, refuse: (cause: string) => RmcError): RecordedStep {
  const fields = isPlainObject(entry) ? Object.entries(entry) : [];
  const [action, args, state] = ["action", "args", "state"].map((name) => {
    const [first, second] = fields.filter(([key]) => key.toLowerCase() === name);
    if (second) throw refuse(`it has both ${show(first[0])} and ${show(second[0])}, and keys take any letter case`);
    return first?.[1];
  });
  if (typeof action !== "string") throw refuse(`${show(entry)} names no \`action\``);
  if (args === undefined || args === null) return { action, state };
  if (!isPlainObject(args)) throw refuse(`\`args\` is ${show(args)}, but must be an object`);
  return { action, args, state };
}
