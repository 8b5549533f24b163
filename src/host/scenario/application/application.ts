// The modules that one life has loaded.
import { isBuiltin } from "node:module";
import { join, resolve } from "node:path";
import { types } from "node:util";
import { show } from "../../../base/show.ts";
import { isProbe } from "../../../model/strict-reads.ts";
import { asNamespace, type Exports, pathOf } from "../../load/modules.ts";
import type { CallingLife } from "../driver.ts";
import type { Sandbox } from "../sandbox.ts";
import { FILE, MISSING, OPTIONAL, STAND_IN } from "./plugins.ts";
import { type AppBundle, Outdated, type Program } from "./program.ts";
import { Registry } from "./registry.ts";
import { Globals } from "./surroundings.ts";

/** It throws when it is imported, unless a framework's bundler has put nothing in its place. */
const SERVER_ONLY = "server-only";

export class Application {
  readonly globals: Globals;
  private readonly life: CallingLife & { readonly sandbox: Sandbox };
  private readonly program: Program;
  /** What the functions of `modules` are given. */
  private readonly given: readonly [services: object, context: object];
  private readonly registry: Registry;
  private readonly standIns = new Map<string, object>();
  private wanted: { readonly entry: string; readonly deliver: (exports: Promise<Exports>) => void }[] = [];
  private evaluated: { readonly bundle: AppBundle; readonly loaders: ReturnType<AppBundle["run"]> } | undefined;

  constructor(life: Application["life"], program: Program, given: Application["given"]) {
    this.life = life;
    this.program = program;
    this.given = given;
    this.registry = new Registry(life, program, (name) => this.standInFor(name));
    this.globals = new Globals(life.sandbox, life.id);
    life.sandbox.env = { ...life.plan.env };
  }

  get isLoading(): boolean {
    return this.wanted.length > 0;
  }

  load(url: unknown): Promise<Exports> {
    const id = typeof url === "string" || url instanceof URL ? String(url) : "";
    if (id === "" || /^(?!file:)\w{2,}:/.test(id)) {
      const advice = 'Pass a file, as in load(new URL("./route.ts", import.meta.url)).';
      throw this.life.fail("bad-model", `gives \`load\` ${show(id || url)}. ${advice}`);
    }
    return new Promise((deliver) => this.wanted.push({ entry: resolve(this.program.folder, pathOf(id)), deliver }));
  }

  /** Call it outside the sandbox. It gives what evaluates the modules that are wanted, to be called inside. */
  async compile(): Promise<() => void> {
    const wanted = this.wanted.splice(0);
    const latest = await this.program.bundleWith(wanted.map(({ entry }) => entry));
    const bundle = this.evaluated?.bundle ?? latest;
    if (wanted.some(({ entry }) => !bundle.entries.includes(entry))) throw new Outdated();
    return () => {
      const require = (id: string): unknown => this.require(id);
      this.evaluated ??= { bundle, loaders: bundle.run(async (id) => this.import(id), require, {}) };
      const { loaders } = this.evaluated;
      for (const { entry, deliver } of wanted) deliver(loaders.then((all) => all[bundle.entries.indexOf(entry)]()));
    };
  }

  private require(id: string): unknown {
    if (id.startsWith(STAND_IN)) return this.standInFor(id.slice(STAND_IN.length));
    if (id.startsWith(MISSING)) return this.missing(id.slice(MISSING.length));
    if (!id.startsWith(FILE)) return this.registry.requireFrom(join(this.program.folder, "scenario"))(id);
    return id.split(/[\\/]/).includes(SERVER_ONLY) ? {} : this.registry.exportsOf(id.slice(FILE.length));
  }

  /** Every import that could be found is in the bundle, so any other but Node's is missing, or was worked out just now. */
  private import(id: string): Exports {
    if (id.startsWith(STAND_IN)) return this.strictly(id.slice(STAND_IN.length));
    if (id === SERVER_ONLY) return {};
    if (isBuiltin(id)) return builtinNamespaceOf(this.require(id) as Exports);
    try {
      return asNamespace(this.require(pathOf(id)) as Exports, true);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
      throw Object.assign(new Error(`Loaded code ${notFound(id)}`), { code: "ERR_MODULE_NOT_FOUND" });
    }
  }

  /** The user's code could catch the error, and then pass by doing nothing. */
  private missing(id: string): object {
    const name = id.startsWith(OPTIONAL) ? id.slice(OPTIONAL.length) : id;
    if (name === SERVER_ONLY) return {};
    if (name === id) throw this.life.fail("not-installed", notFound(name));
    throw Object.assign(new Error(`Loaded code ${notFound(name)}`), { code: "MODULE_NOT_FOUND" });
  }

  private standInFor(name: string): object | undefined {
    const { modules = {} } = this.life.plan;
    if (!Object.hasOwn(modules, name)) return undefined;
    const standIn = modules[name];
    if (standIn instanceof URL) {
      const advice = "A file can stand in only for what is imported. Give a function, as in () => ({ send() {} }).";
      throw this.life.fail(
        "bad-model",
        `has a package that requires ${show(name)}, whose stand-in is a file. ${advice}`,
      );
    }
    const exports = this.standIns.get(name) ?? standIn(...this.given);
    if (Object(exports) !== exports || types.isPromise(exports)) {
      const advice = "It must give the exports at once, as in () => ({ send() {} }).";
      throw this.life.fail("bad-model", `got ${show(exports)} from the stand-in for ${show(name)}. ${advice}`);
    }
    this.standIns.set(name, exports as object);
    return exports as object;
  }

  /** The code could catch the error of calling `undefined`, and then pass by doing nothing. */
  private strictly(name: string): Exports {
    return new Proxy(this.standInFor(name) as Exports, {
      get: (exports, key) => {
        if (key in exports || isProbe(key) || key === "__esModule") return Reflect.get(exports, key);
        if (key === "default") return exports;
        throw this.life.fail(
          "bad-model",
          `uses ${show(key)} from ${show(name)}, which its stand-in in \`modules\` lacks.`,
        );
      },
    });
  }
}

function notFound(id: string): string {
  return `imports ${show(id)}, which was not found. Install it, or give a stand-in in \`modules\`.`;
}

const namespaces = new WeakMap<Exports, Exports>();

function builtinNamespaceOf(exports: Exports): Exports {
  if (!namespaces.has(exports)) namespaces.set(exports, asNamespace(exports, false));
  return namespaces.get(exports) as Exports;
}
