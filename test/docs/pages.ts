// Finds the runnable blocks in the manual. The word after a fence's language says what to do with the block:
//
//   ```ts file=job.ts   saved under that name, for later blocks of the page
//   ```ts run           a module that must type-check and run; if it imports vitest, its tests must pass
//   ```console run      commands after "$ ", each followed by lines that its output must have, in order; "…" is anything
//   ```console run exit=1,0   the same, with each command's exit code; without it, each must exit 0
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../support/files.ts";

export function pages() {
  const names = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
  const paths = [...readdirSync(root).filter((name) => name === "README.md"), ...names.map((name) => `docs/${name}`)];
  return paths.map((path) => ({ path, blocks: blocksIn(readFileSync(join(root, path), "utf8")) }));
}

export function blocksIn(markdown) {
  return [...markdown.matchAll(/^```(\w*) *(.*)\n([\s\S]*?)^```$/gm)].flatMap((match) => {
    const [, language, marker, text] = match;
    const line = markdown.slice(0, match.index).split("\n").length;
    if (marker === "") return [];
    if (marker.startsWith("file=")) return [{ kind: "file", name: marker.slice("file=".length), text, line }];
    const [, codes] = /^run exit=(\d(?:,\d)*)$/.exec(marker) ?? [];
    if (language === "console" && codes)
      return [{ kind: "transcript", text, line, codes: codes.split(",").map(Number) }];
    if (marker !== "run" || !["ts", "js", "console"].includes(language)) {
      throw new Error(`Line ${line}: a block marked "${language} ${marker}" would never run.`);
    }
    if (language === "console") return [{ kind: "transcript", text, line }];
    const kind = text.includes('from "vitest"') ? "test" : "module";
    return [{ kind, name: `line-${line}.${kind}.${language}`, text, line }];
  });
}

export function commandsIn(transcript) {
  const parts = transcript.replace(/\\\n/g, " ").split(/^\$ /m).slice(1);
  return parts.map((part) => {
    const [command, ...shown] = part.split("\n");
    return { command, shown: shown.filter((line) => line.trim() !== "") };
  });
}

/** The first shown line that the output lacks. Spacing does not count. */
export function firstMissing(shown, output) {
  const squeeze = (text) => text.replace(/[ \t]+/g, " ");
  const text = squeeze(output);
  let at = 0;
  return shown.find((line) =>
    line.split("…").some((part) => {
      const wanted = squeeze(part).trim();
      const found = text.indexOf(wanted, at);
      at = found + wanted.length;
      return found < 0;
    }),
  );
}
