import type { Predicate } from "../definition.ts";
import type { MissReason } from "../meter.ts";
import { readings } from "../purity/chance.ts";
import { type Callback, type Calls, SharedCopy } from "./calls.ts";
import { resultOfOffers } from "./checks/results.ts";
import { SpotChecks } from "./checks/spot-checks.ts";
import { isTemplate, type Rule } from "./rules.ts";

type Take = (rule: Rule, successor: Int32Array) => void;

/** Runs a model's own functions on packed states, with spot checks. This is what defines its meaning. */
export class PlainRuns {
  readonly calls: Calls;
  readonly checks: SpotChecks;
  /** Why its callbacks are run, for the meter. */
  reason: MissReason = "audited";
  private readonly reading: SharedCopy;
  private readonly next: Int32Array;

  constructor(calls: Calls, initial: readonly unknown[]) {
    this.calls = calls;
    this.checks = new SpotChecks(calls, initial);
    this.reading = new SharedCopy(calls);
    this.next = new Int32Array(calls.codec.width);
  }

  /**
   * Evaluates predicates on the state at `words[at]`. Given `take`, it goes on to call that with each enabled rule and
   * its successor. The caller watches chance.
   */
  visit(predicates: readonly Predicate[], words: Int32Array, at: number, take?: Take): boolean[] {
    const { calls, reading, checks, next } = this;
    const before = readings.total;
    calls.slots.catchUp();
    reading.open(words, at);
    const truth = predicates.map((predicate) => this.holds(predicate));
    const offers = new Map<Rule, Rule[]>();
    const rules = !take ? [] : calls.rules.hasTemplates ? this.offeredRules(offers) : calls.rules.declared;
    const enabled = rules.filter((rule) => this.holds(rule));
    reading.close();
    const results = checks.earn(predicates.length + rules.length) ? new Map<Rule, string>() : undefined;
    for (const rule of enabled) {
      const since = calls.meter?.now() ?? 0;
      calls.apply(rule, words, at, next, 0);
      calls.meter?.ran(rule, since);
      results?.set(rule, next.join());
      take?.(rule, next);
    }
    if (results || (readings.total !== before && checks.noteChance())) {
      const known = results && [
        ...truth.map(String),
        ...rules.map((rule) => results.get(rule) ?? "false"),
        ...[...offers.values()].map((some) =>
          resultOfOffers(some.map(({ source, args }) => source.sources.map(({ name }) => args[name]))),
        ),
      ];
      checks.examine([...predicates, ...rules, ...offers.keys()], words, at, { known });
    }
    for (const rule of enabled) checks.noteFiring(rule, words, at);
    return truth;
  }

  private holds(callback: Callback): boolean {
    const { meter } = this.calls;
    const since = meter?.now() ?? 0;
    const holds = this.reading.holds(callback);
    meter?.ran(callback, since, this.reason);
    return holds;
  }

  /** The declared rules, with each template replaced by what it offers. That is also put into `offers`. */
  private offeredRules(offers: Map<Rule, Rule[]>): Rule[] {
    const rules: Rule[] = [];
    for (const declared of this.calls.rules.declared) {
      if (isTemplate(declared)) {
        const since = this.calls.meter?.now() ?? 0;
        offers.set(declared, this.reading.offeredBy(declared));
        this.calls.meter?.ran(declared, since, this.reason);
      }
      for (const rule of offers.get(declared) ?? [declared]) rules.push(rule);
    }
    return rules;
  }
}
