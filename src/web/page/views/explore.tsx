import type { Picture } from "../../../tools/session/subject.ts";
import type { Bench } from "../bench.ts";
import { GraphView } from "../parts/graph.tsx";
import { Properties } from "../parts/properties.tsx";
import { hasSettings, Settings } from "../parts/settings.tsx";
import { Stage } from "../parts/stage.tsx";
import { Timeline } from "../parts/timeline.tsx";
import { StatePicture } from "../pictures/state.tsx";
import { useJob } from "../use-job.ts";
import type { PropertyAnswer } from "../worker/jobs.ts";

export function Explore({ bench, picture }: { bench: Bench; picture?: Picture }) {
  const check = useJob("check", bench.session, {});
  const broken = check.value?.properties.filter(({ verdict, route }) => verdict === "violated" && route) ?? [];
  const play = ({ id, route }: PropertyAnswer): void => {
    bench.play(route, id);
    document.querySelector(".stage")?.scrollIntoView({ block: "nearest" });
  };
  return (
    <div class={hasSettings(bench) ? "explore" : "explore bare"}>
      <h1 class="unseen">Explore {bench.session.setup.family.name}</h1>
      {hasSettings(bench) && <Settings bench={bench} />}
      <div class="work">
        <Stage bench={bench} picture={picture} />
        <Timeline bench={bench} />
      </div>
      <Properties bench={bench} check={check} play={play} />
      <div class="below">
        <GraphView bench={bench} counterexample={broken.find(({ id }) => id === bench.focus) ?? broken[0]} />
        {picture && (
          <details class="card">
            <summary>The state, field by field</summary>
            <StatePicture session={bench.session} />
          </details>
        )}
      </div>
    </div>
  );
}
