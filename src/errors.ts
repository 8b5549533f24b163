import { closest } from "fastest-levenshtein";

/**
 * A mistake in the input or in a model, as opposed to a defect in rmc. The command line prints its message with no
 * stack trace and exits 2. `code` is stable; the message may be reworded.
 */
export class RmcError extends Error {
  override readonly name: string = "RmcError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The valid choice that is spelt most like `given`. */
export function nearest(given: string, choices: readonly string[]): string | undefined {
  const wanted = given.slice(0, 200).toLowerCase();
  const lower = choices.map((choice) => choice.toLowerCase());
  const begun = wanted.length >= 3 ? lower.find((choice) => choice.startsWith(wanted)) : undefined;
  return choices[lower.indexOf(begun ?? closest(wanted, lower))];
}

/** The error for a name that is not among `choices`. `kind` is a noun such as "fault". */
export function unknownChoice(kind: string, given: string, choices: readonly string[]): RmcError {
  const shown = choices.length > 20 ? [...choices.slice(0, 20), "…"] : choices;
  const advice =
    choices.length === 0
      ? "There are none to choose from."
      : `Did you mean "${nearest(given, choices)}"?\nChoose from: ${shown.join(", ")}`;
  return new RmcError(`unknown-${kind.replaceAll(" ", "-")}`, `Unknown ${kind} ${JSON.stringify(given)}. ${advice}`);
}

/** The message of anything thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
