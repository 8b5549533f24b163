import { statesOf } from "../../../model/trace.ts";
import type { Frame } from "../../../tools/session/frames.ts";
import { frameAt, type RecordedGraph, type RecordedState } from "../../../tools/session/recording.ts";
import type { Bench } from "../bench.ts";
import { Listing, SceneView } from "./scene.tsx";

/** A lesson's handler, and the calls that it has made so far. */
export function CodePicture({ bench, recording }: { bench: Bench; recording: RecordedGraph }) {
  const { trace, timeline, position, params } = bench.session;
  const handler = recording.handlers[params.handler as string];
  const states = statesOf(trace) as RecordedState[];
  const frames = timeline.slice(0, position).map(({ label }, index) => frameAt(handler, states[index], label) as Frame);
  const goTo = (step: number): boolean => bench.change((now) => now.goTo(step));
  return (
    <>
      <Listing source={handler.source} at={frames.at(-1)?.at} />
      <SceneView frames={frames} position={position} source={handler.source} goTo={goTo} />
    </>
  );
}
