// Every run that was made in this tab, by the model and the settings that it was made under. An address holds one run,
// and a session only those that its settings allow. Whatever replaces a session takes the others back from here.
import type { Session } from "../../tools/session/session.ts";
import { tolerantly } from "./stored.ts";

interface Kept {
  readonly branches: readonly (readonly string[])[];
  /** The timeline that was showing, and the position on it. */
  readonly line: readonly string[];
  readonly at: number;
}

const PREFIX = "rmc.v1.tab.";
/** For a browser that forbids storage, or has run out of it. */
const memory = new Map<string, string>();

export function remember(name: string, value: unknown): void {
  memory.set(name, JSON.stringify(value));
  tolerantly(() => sessionStorage.setItem(PREFIX + name, memory.get(name) as string));
}

export function recall<T>(name: string): T | undefined {
  return tolerantly(() => JSON.parse(memory.get(name) ?? sessionStorage.getItem(PREFIX + name) ?? ""));
}

/** `owner` tells apart two uses of one model, such as a lesson and the explorer. */
function nameOf(owner: string, { setup, params, faults }: Session): string {
  return JSON.stringify([owner, setup.family.name, params, faults, setup.start]);
}

export function shelve(owner: string, session: Session): void {
  const line = session.timeline.map(({ label }) => label);
  remember(nameOf(owner, session), { branches: session.branches, line, at: session.position } satisfies Kept);
}

/** The same run at the same step, with the other runs that were made under its settings as branches. */
export function withShelved(owner: string, session: Session): Session {
  return session.withBranches(recall<Kept>(nameOf(owner, session))?.branches ?? []);
}

/** After a change of settings: if the run is what is left of the one that last showed under them, that comes back whole. */
export function asShelved(owner: string, session: Session): Session {
  const restored = withShelved(owner, session);
  const { line = [], at = 0 } = recall<Kept>(nameOf(owner, session)) ?? {};
  const { timeline, position } = session;
  const isRemnant = timeline.length < line.length && timeline.every(({ label }, index) => label === line[index]);
  const whole = isRemnant && tolerantly(() => line.reduce((now, label) => now.take(label), restored.goTo(0)).endHere());
  return whole ? whole.goTo(position === timeline.length ? Math.max(at, position) : position) : restored;
}
