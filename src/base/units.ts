import parseDuration from "parse-duration";
import prettyMilliseconds from "pretty-ms";
import { RmcError } from "./errors.ts";

const DAY = 86_400_000;

/** Milliseconds in a duration such as "90s" or "2 hours". `what` names the setting in the error. */
export function toMilliseconds(text: string, what: string): number {
  const isWellFormed = /^\s*(\d+(\.\d+)?\s*[a-z]+\s*)+$/i.test(text);
  const parts = [...(isWellFormed ? text.matchAll(/([\d.]+)\s*([a-z]+)/gi) : [])];
  const units = parts.map(([, , unit]) => unit);
  const doubtful = parts.find((_, index) => mayBeMonths(units, index))?.[1];
  if (doubtful !== undefined) {
    const advice = `Write ${doubtful}min for minutes, or ${doubtful}mo for months.`;
    throw new RmcError("ambiguous-duration", `${what} is "${text}": minutes or months? ${advice}`);
  }
  const total = parts.reduce((sum, [part]) => sum + (parseDuration(part) ?? Number.NaN), 0);
  if (parts.length > 0 && Number.isFinite(total)) return total;
  const example = /^\s*\d+(\.\d+)?\s*$/.test(text) ? `${text.trim()}s` : "90s, 10m or 2h";
  throw new RmcError("bad-duration", `${what} needs a duration with a unit, such as ${example}; got "${text}".`);
}

/** Many tools write months as `M`. So may a small `m` be meant where months stand: after years, or before days. */
function mayBeMonths(units: readonly string[], index: number): boolean {
  const sizeAt = (at: number): number => parseDuration(`1${units[at] ?? "ms"}`) ?? 0;
  return units[index] === "M" || (units[index] === "m" && (sizeAt(index - 1) > 31 * DAY || sizeAt(index + 1) >= DAY));
}

const SIZE_UNITS = "kmgt";

/** Bytes in a size such as "4G" or "512 MiB". Every unit is a power of 1024. */
export function toBytes(text: string, what: string): number {
  const match = /^\s*(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b)?\s*$/i.exec(text);
  if (match) return Math.floor(Number(match[1]) * 1024 ** (SIZE_UNITS.indexOf(match[2].toLowerCase()) + 1));
  throw new RmcError("bad-size", `${what} needs a size with a unit, such as 512M or 4G; got "${text}".`);
}

/** A number of bytes, for people. */
export function formatBytes(bytes: number): string {
  if (bytes < 2 ** 20) return `${Math.round(bytes / 2 ** 10)} KiB`;
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

/** A number of milliseconds, for people: "1m 5.0s", or if `compact` only "1m". */
export function formatDuration(milliseconds: number, { compact = false } = {}): string {
  return prettyMilliseconds(milliseconds, { compact, keepDecimalsOnWholeSeconds: !compact });
}

/** What a scenario's clock reads at first. It is in the past, so that no library's idea of "latest" is left ahead. */
export const EPOCH = Date.UTC(2025, 0, 1);
