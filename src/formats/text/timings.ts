import { counted, grouped, plain, printable, type Style } from "../../base/text.ts";
import { formatDuration } from "../../base/units.ts";
import type { MissReason } from "../../model/meter.ts";
import type { CallbackTiming, Timings } from "../../results/timings.ts";
import { paragraphs, renderColumns, widest } from "./layout.ts";

const MOST_ROWS = 20;
/** A callback that the cache answers this often needs no explanation. */
const GOOD_SHARE = 0.99;

const REASONS: Readonly<Record<MissReason, string>> = {
  off: "there is no cache in this search",
  "warm-up": "the cache starts only after the first states",
  learned: "it had yet to be learned",
  audited: "it was run to check the cache, or the model's symmetry",
  varied: "what it reads seldom repeats",
  unwatchable: "it cannot be watched: it clones, freezes or inspects the state",
  full: "the cache was full",
  bypassed: "the cache was set aside, since it answered too little of the model",
};

const PARTS: Readonly<Record<keyof Timings["milliseconds"], string>> = {
  expanding: "getting states and successors ready, and cache lookups",
  learning: "learning for the cache",
  "spot checks": "spot checks",
  storing: "storing states",
  growing: "growing the store",
  scenario: "running the scenario's code",
  audit: "running it again, to audit it",
  traces: "finding traces",
  liveness: "liveness",
};

export function renderTimings({ callbacks, milliseconds }: Timings, style: Style = plain): string {
  const rows = callbacks.slice(0, MOST_ROWS).map((callback) => {
    const { name, calls, cached } = callback;
    const share = `${(Math.floor((1000 * cached) / calls) / 10).toFixed(1)}%`;
    return [formatDuration(callback.milliseconds), printable(name), grouped(calls), share, whyNot(callback)];
  });
  const own = callbacks.reduce((sum, callback) => sum + callback.milliseconds, 0);
  const parts = Object.entries(milliseconds).map(([part, time]) => [time, PARTS[part as keyof typeof PARTS]] as const);
  const sorted = [[own, "the actions and properties"] as const, ...parts].sort(([one], [other]) => other - one);
  const totals = sorted.filter(([time]) => time >= 1).map(([time, what]) => [formatDuration(time), what]);
  const hasCache = callbacks.some(({ ran }) => ran.off === undefined);
  const more = callbacks.length - rows.length;
  return paragraphs(
    [style.bold("Where the time went, summed over threads"), renderColumns(rightAligned(totals, [0]))],
    rows.length > 0 && [
      renderColumns(
        rightAligned([["time", "", "calls", "cached", "why not"], ...rows], [0, 2, 3]).map((row) =>
          row.slice(0, hasCache ? 5 : 3),
        ),
      ),
      more > 0 && `  and ${counted(more, "quicker one")}`,
    ],
  );
}

/** A callback that seldom repeats is what makes the cache be set aside, so that is the better reason. */
function whyNot({ calls, cached, ran, reads }: CallbackTiming): string {
  if (cached >= GOOD_SHARE * calls) return "";
  const { bypassed = 0, ...others } = ran;
  const counts = Object.entries(others) as [MissReason, number][];
  const [[commonest, count] = ["bypassed", 0] as const] = counts.sort(([, one], [, other]) => other - one);
  const reason = bypassed > count && cached > count ? "bypassed" : commonest;
  return reason === "varied" && reads.length > 0
    ? `${REASONS.varied}: ${printable(reads.join(", "))}`
    : REASONS[reason];
}

function rightAligned(rows: readonly (readonly string[])[], columns: readonly number[]): string[][] {
  const widths = rows[0]?.map((_, column) => widest(rows.map((row) => row[column])));
  return rows.map((row) =>
    row.map((cell, column) => (columns.includes(column) ? cell.padStart(widths[column]) : cell)),
  );
}
