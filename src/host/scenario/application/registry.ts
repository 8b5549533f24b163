// The CommonJS modules of one life, which it shares with no other, as if it were a new process.
import nodeModule, { isBuiltin } from "node:module";
import { dirname } from "node:path";
import { installedPackageOf } from "../../load/installed.ts";
import { pathOf } from "../../load/modules.ts";
import { ownRequire } from "../../package.ts";
import { type CallingLife, driversOf } from "../driver.ts";
import type { Sandbox } from "../sandbox.ts";
import type { Program } from "./program.ts";

interface LoadedFile {
  exports: unknown;
  readonly [more: string]: unknown;
}

export class Registry {
  private readonly cache: Record<string, LoadedFile> = Object.create(null);
  private readonly life: CallingLife & { readonly sandbox: Sandbox };
  private readonly program: Program;
  private readonly standInFor: (name: string) => object | undefined;
  private readonly patches: [string, (exports: never) => void][];

  constructor(life: Registry["life"], program: Program, standInFor: Registry["standInFor"]) {
    this.life = life;
    this.program = program;
    this.standInFor = standInFor;
    this.patches = Object.entries(Object.assign({}, ...driversOf(life.plan).map(({ patches }) => patches)));
  }

  /** The `require` of a file. */
  requireFrom(file: string): (id: string) => unknown {
    const resolve = (id: string): string => this.life.sandbox.outside(() => this.program.resolve(id, file));
    const require = (id: string): unknown =>
      (id.startsWith(".") ? undefined : this.standInFor(id)) ??
      (isBuiltin(id) ? this.builtin(id) : this.exportsOf(resolve(id)));
    return Object.assign(require, { resolve, cache: this.cache, extensions: {} });
  }

  exportsOf(file: string): unknown {
    if (file in this.cache) return this.cache[file].exports;
    if (file.endsWith(".node")) throw this.addonError(file);
    const compiled = this.life.sandbox.outside(() => this.program.compiled(file));
    const require = this.requireFrom(file);
    const module = { exports: {}, id: file, filename: file, require, children: [], paths: [] };
    this.cache[file] = module;
    try {
      compiled.call(module.exports, module.exports, require, module, file, dirname(file));
    } catch (error) {
      delete this.cache[file];
      throw error;
    }
    const path = file.replaceAll("\\", "/");
    for (const [end, patch] of this.patches) if (path.endsWith(`/node_modules/${end}`)) patch(module.exports as never);
    return module.exports;
  }

  private builtin(id: string): unknown {
    if (id.replace("node:", "") !== "module") return ownRequire(id);
    const createRequire = (from: string | URL): unknown => this.requireFrom(pathOf(String(from)));
    return new Proxy(nodeModule, {
      get: (real, key) => (key === "createRequire" ? createRequire : Reflect.get(real, key)),
    });
  }

  /** The code may catch this, as a package does whose addon is optional. */
  private addonError(file: string): Error {
    const name = installedPackageOf(file)?.name ?? file;
    return new Error(
      `${name} is a native addon, which could reach the network unseen. Replace what imports it, with \`modules\`.`,
    );
  }
}
