import { counted } from "../../base/text.ts";

/** A name for each branch, by the step at which it leaves the others. */
export function branchNames(branches: readonly (readonly string[])[]): string[] {
  return branches.map((labels, index) => {
    const shared = (other: readonly string[]): number => {
      const first = labels.findIndex((label, at) => label !== other[at]);
      return first < 0 ? labels.length : first;
    };
    const parting = Math.max(0, ...branches.filter((other) => other !== labels).map(shared));
    const length = counted(labels.length, "step");
    if (parting === labels.length) return `Run ${index + 1}: ${parting === 0 ? "the start" : `stops after ${length}`}`;
    return `Run ${index + 1}: ${labels[parting]} at step ${parting + 1}, ${length} in all`;
  });
}
