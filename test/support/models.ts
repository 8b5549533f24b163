import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { model, t } from "rmc";
import { scratch } from "./files.ts";

/** Writes files into a scratch folder whose name has a space, far from any node_modules. Gives the folder. */
export function project(files) {
  const folder = join(scratch(), "my project");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** A counter from 0 to `most` that goes up, down and back to 0. */
export function counter(most = 3) {
  return model({ state: { n: t.int(0, most) }, init: { n: 0 } })
    .action("up", { when: (s) => s.n < most, run: (s) => void s.n++ })
    .action("down", { when: (s) => s.n > 0, run: (s) => void s.n-- })
    .action("clear", { run: (s) => Object.assign(s, { n: 0 }) });
}
