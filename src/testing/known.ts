import { unknownChoice } from "../errors.ts";

/** Throws for the first given name that is not known. A misspelt option would otherwise change what is checked. */
export function refuseUnknown(kind: string, given: readonly string[], known: readonly string[]): void {
  for (const name of given) if (!known.includes(name)) throw unknownChoice(kind, name, known);
}
