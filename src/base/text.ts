/** How text is emphasised. Renderers take one, so that they need not know about terminals. */
export type Style = Record<"bold" | "dim" | "red" | "green" | "yellow" | "cyan", (text: string) => string>;

/** No emphasis at all. */
export const plain: Style = { bold: String, dim: String, red: String, green: String, yellow: String, cyan: String };

/** Makes users' text safe for one line of a terminal: control and direction characters become visible escapes. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Like `printable`, for a message that may have several lines. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** 1234567 as "1,234,567". `toLocaleString` would add the loading of ICU to start-up. */
export function grouped(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 step", "3 steps". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** Each value as `name=value`. */
export function assignments(values: object): string[] {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`);
}

export function clipped(text: string, most: number): string {
  return text.length > most ? `${[...text.slice(0, most)].slice(0, -1).join("")}…` : text;
}
