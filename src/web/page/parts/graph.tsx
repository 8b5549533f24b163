import { useState } from "preact/hooks";
import { counted } from "../../../base/text.ts";
import type { Bench } from "../bench.ts";
import { MOST_DRAWN, stepAt, trail } from "../graph.ts";
import { follow, type LabelledRun, routeOf } from "../route.ts";
import { useJob } from "../use-job.ts";
import type { PropertyAnswer } from "../worker/jobs.ts";
import type { PlacedVertex } from "../worker/layout.ts";

const [WIDTH, HEIGHT, MARGIN] = [960, 360, 26];
/** With more columns, there is no room to name the steps of the run. */
const MOST_LABELLED_COLUMNS = 18;

/** The state graph: all of a small space, or the neighbourhood of the present state. */
export function GraphView({ bench, counterexample }: { bench: Bench; counterexample?: PropertyAnswer }) {
  const { session } = bench;
  const [wantsNearby, setWantsNearby] = useState(false);
  const space = useJob("space", session, {});
  const whole = space.value === "too large" ? undefined : space.value;
  const isTooLarge = space.value === "too large";
  const isNearby = wantsNearby || isTooLarge;
  const route = routeOf(session);
  const nearby = useJob("nearby", isNearby ? session : undefined, { route, counterexample: counterexample?.route });
  const vertices = isNearby ? nearby.value : whole;
  const error = isNearby ? nearby.error : space.error;

  return (
    <section class="card graph" aria-label="State graph">
      <div class="card-head row wrap">
        <h2>State graph</h2>
        <span class="muted">
          {isTooLarge
            ? `too large to draw whole (the limit is ${MOST_DRAWN} states)`
            : whole && counted(whole.length, "state")}
        </span>
        <div class="segments">
          <button type="button" aria-pressed={!isNearby} disabled={isTooLarge} onClick={() => setWantsNearby(false)}>
            Whole
          </button>
          <button type="button" aria-pressed={isNearby} onClick={() => setWantsNearby(true)}>
            Nearby
          </button>
        </div>
      </div>
      <div class="canvas">
        {vertices ? (
          <Drawing bench={bench} vertices={vertices} route={route} counterexample={counterexample?.route} />
        ) : (
          <p class="muted">{error ?? "Drawing…"}</p>
        )}
      </div>
      <ul class="legend">
        <li class="key-run">this run</li>
        {counterexample && <li class="key-counterexample">shortest way to break {counterexample.id}</li>}
        <li class="key-broken">breaks an invariant</li>
        {isNearby && <li class="key-cut">leads further</li>}
        <li>Click a state to go there.</li>
      </ul>
    </section>
  );
}

interface DrawingProps {
  readonly bench: Bench;
  readonly vertices: readonly PlacedVertex[];
  readonly route: LabelledRun;
  readonly counterexample: LabelledRun | undefined;
}

function Drawing({ bench, vertices, route, counterexample }: DrawingProps) {
  const points = vertices.map(({ x, y }) => ({
    x: MARGIN + x * (WIDTH - 2 * MARGIN),
    y: MARGIN + y * (HEIGHT - 2 * MARGIN),
  }));
  const run = trail(vertices, route);
  const here = run[run.length - 1];
  const legs = (numbers: readonly number[]) =>
    numbers.slice(1).map((to, index) => [points[numbers[index]], points[to]]);
  const along = (numbers: readonly number[]): string =>
    legs(numbers)
      .map(([from, to]) => curve(from, to))
      .join("");
  const all = vertices.flatMap(({ arrows }, from) => arrows.map(({ to }) => curve(points[from], points[to])));
  const isSparse = vertices.length <= 80;
  const size = isSparse ? 5 : 3.4;
  const columns = new Set(vertices.map(({ x }) => x)).size;
  const taken = route.steps.slice(vertices[run[0]]?.route.steps.length ?? 0);
  const goTo = (number: number): boolean => {
    const step = stepAt(vertices, bench.session, number);
    if (step !== undefined) return bench.change((now) => now.goTo(step));
    const next = vertices[here]?.arrows.find(({ to }) => to === number);
    return bench.change((now) => (next ? now.take(next.label) : follow(now, vertices[number].route)));
  };

  return (
    <svg
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label={`${counted(vertices.length, "state")}, by their distance from the start`}
    >
      <marker id="head" viewBox="0 0 6 6" refX="11" refY="3" markerWidth="8" markerHeight="8" orient="auto">
        <polygon points="0,0 6,3 0,6" />
      </marker>
      {isSparse ? (
        all.map((line, index) => <path key={index} class="arrows" d={line} marker-end="url(#head)" />)
      ) : (
        <path class="arrows" d={all.join("")} />
      )}
      <path class="run" d={along(run)} />
      {counterexample && <path class="counterexample" d={along(trail(vertices, counterexample))} />}
      {vertices.map(({ broken, isCut, route: { steps } }, number) => (
        // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the action buttons, which the keyboard reaches
        <g
          key={number}
          class={`vertex${run.includes(number) ? " visited" : ""}${isCut ? " cut" : ""}`}
          transform={`translate(${points[number].x} ${points[number].y})`}
          onClick={() => goTo(number)}
        >
          <title>{(steps.join(" → ") || "start") + (broken.length > 0 ? `\nbreaks ${broken.join(", ")}` : "")}</title>
          <circle class={number === here ? "halo here" : "halo"} r={size + (number === here || isSparse ? 5.5 : 1)} />
          {broken.length > 0 ? (
            <rect x={-size} y={-size} width={2 * size} height={2 * size} transform="rotate(45) scale(.9)" />
          ) : (
            <circle r={size} />
          )}
        </g>
      ))}
      {columns <= MOST_LABELLED_COLUMNS &&
        legs(run).map(([from, to], index) => (
          <text key={index} x={(from.x + to.x) / 2} y={(from.y + to.y) / 2 - 9}>
            {taken[index].split("(")[0]}
          </text>
        ))}
    </svg>
  );
}

type Point = { readonly x: number; readonly y: number };

/** A step that leads no farther from the start bows out, so that it is not mistaken for one that does. */
function curve(from: Point, to: Point): string {
  const through = (...controls: number[]): string => `M${from.x} ${from.y}C${controls.join(" ")} ${to.x} ${to.y}`;
  const middle = (from.x + to.x) / 2;
  if (to.x > from.x) return through(middle, from.y, middle, to.y);
  if (to.x < from.x) return through(from.x - 40, from.y - 26, to.x + 40, to.y - 26);
  return through(from.x + 32, from.y + (to.y === from.y ? 24 : 0), to.x + 32, to.y - (to.y === from.y ? 24 : 0));
}
