import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { start } from "../support/cli.ts";

/** The Chromium on PATH, if there is one. */
export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Starts `rmc ui` on a free port. `stop` ends it as Ctrl-C would, and gives its result. */
export async function startUi(args = []) {
  const { child, output, done } = start(["ui", "--no-open", "--port", "0", ...args]);
  const url = await new Promise((settle, fail) => {
    child.stdout.on("data", () => {
      const found = /http:\S+\//.exec(output.stdout);
      if (found) settle(found[0]);
    });
    done.then(({ stderr }) => fail(new Error(stderr)));
  });
  const stop = () => {
    child.kill("SIGINT");
    return done;
  };
  return { url, stop };
}
