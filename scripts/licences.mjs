import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./project.mjs";

/** A bundle holds other people's code, so their licences go with it. `inputs` are the paths of the bundled files. */
export function licencesFor(inputs) {
  const packages = new Set(inputs.flatMap((path) => /node_modules.((?:@[^\\/]+.)?[^\\/]+)/.exec(path)?.[1] ?? []));
  const notices = [...packages].sort().map((name) => {
    const folder = join(root, "node_modules", name);
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (file) return `${name}\n\n${readFileSync(join(folder, file), "utf8")}`;
    const { license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return `${name}\n\n${license} licence. The package has no text of it.\n`;
  });
  return notices.join("\n\n");
}
