// Small, valid workflow files that use routes, errors, loops, items, approvals and undos.

import fc from "fast-check";
import { RmcError } from "../../src/base/errors.ts";
import { normalizeWorkflow } from "../../src/tools/workflow/normalize.ts";

const one = fc.constantFrom;
const rarely = (odds, arbitrary) =>
  fc.oneof({ withCrossShrink: true }, { weight: odds, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const flag = (odds) => rarely(odds, fc.constant(true));
/** A number is resolved to a step once the steps are known. */
const route = fc.oneof(one("end", "fail"), fc.nat(11), fc.nat(11), fc.nat(11));
const EFFECTS = [{ effect: "keyed" }, { effect: "keyed" }, {}, { effect: "none" }, { effect: "transactional" }];

const approval = fc.record({
  onReject: rarely(1, route),
  onTimeout: rarely(2, route),
  early: rarely(6, one("lost", "kept")),
  isFiredFirst: flag(6),
});

const stepWith = (effects, asks) =>
  fc.record({
    effect: one(...effects),
    approval: asks,
    needs: rarely(3, fc.array(fc.nat(11), { maxLength: 2 })),
    isFirstOf: flag(2),
    next: rarely(3, route),
    oneOf: rarely(4, fc.tuple(route, route)),
    retry: rarely(5, one(1, "forever")),
    errors: rarely(4, one("before-effect", "any", "none")),
    onError: rarely(2, route),
    timeout: rarely(5, fc.record({ onTimeout: rarely(1, route) })),
    undoes: rarely(2, fc.array(fc.nat(11), { minLength: 1, maxLength: 2 })),
    tombstone: flag(2),
    unapproved: flag(9),
    hasItems: flag(1),
    maxVisits: one(2, 2, 2, 1, 3),
  });

/** The settings that naive-workflow.ts knows. */
const plainRuntimes = fc.record({
  workers: one(1, 1, 2),
  crashes: one(0, 0, 1),
  freezes: one(0),
  starts: one(1),
  deliveries: one(1, 1, 2),
  answers: one("bare", "by-id"),
  reenters: fc.boolean(),
});

export const allRuntimes = fc.record({
  workers: one(1, 2),
  crashes: one(0, 1),
  freezes: one(0, 1),
  starts: one(1, 1, 1, 2),
  runs: one("per-start", "by-id"),
  deliveries: one(1, 2),
  answers: one("bare", "by-id"),
  reenters: fc.boolean(),
  maxOutage: one("1h", "forever"),
  durability: one("sync", "async", "exit"),
  recovery: one("continue", "continue", "replay", "none"),
  claim: one("none", "write-path", "read-path"),
  lease: fc.boolean(),
  inDoubt: one("retry", "hold"),
});

const withoutGaps = (value) => JSON.parse(JSON.stringify(value));

function build({ drawn, cancel, hasLoops, hasItems, runtime }) {
  const ids = drawn.map((_, at) => `s${at}`);
  const steps = drawn.map((fields, at) => {
    const { effect, approval, timeout, retry, errors } = fields;
    const pick = (among, number) => among[number % among.length];
    const to = (way) => (typeof way === "number" ? (pick(hasLoops ? ids : ids.slice(at + 1), way) ?? "end") : way);
    const earlier = (numbers, among) => [...new Set(numbers.flatMap((number) => pick(among, number) ?? []))];
    const needs = fields.needs && earlier(fields.needs, ids.slice(0, at));
    const oneOf = [...new Set(fields.oneOf?.map(to))];
    const undoable = ids.slice(0, at).filter((_, other) => drawn[other].effect.effect !== "none");
    const undoes = effect.effect === "none" ? [] : earlier(fields.undoes ?? [], undoable);
    return {
      id: ids[at],
      ...effect,
      ...(needs?.length > 1 && fields.isFirstOf ? { firstOf: needs } : { needs }),
      ...(oneOf.length > 1 ? { oneOf } : { next: to(fields.next) }),
      retry,
      errors: errors === "none" && !timeout ? undefined : errors,
      onError: to(fields.onError),
      ...(timeout && { timeout: "1h", onTimeout: to(timeout.onTimeout) }),
      ...(approval && {
        approval: {
          onReject: to(approval.onReject),
          ...(approval.onTimeout !== undefined && { timeout: "90m", onTimeout: to(approval.onTimeout) }),
          early: approval.early,
          maxWait: "90m",
        },
        fires: approval.isFiredFirst && "before-approval",
      }),
      ...(undoes.length > 0 && { undoes, tombstone: fields.tombstone }),
      unapproved: fields.unapproved,
      items: hasItems && fields.hasItems && 2,
    };
  });
  const onCancel = typeof cancel === "number" ? ids[1 + (cancel % (ids.length - 1))] : cancel;
  return mended(withoutGaps({ steps, onCancel, runtime }), drawn);
}

/** Takes the advice of the reader's errors, as a user would. Null if that does not give a valid file. */
function mended(workflow, drawn) {
  const { steps } = workflow;
  const at = (id) => Number(id.slice(1));
  const remedies = [
    [/Write maxVisits: 2 on "(\w+)"/, (id) => Object.assign(steps[at(id)], { maxVisits: drawn[at(id)].maxVisits })],
    [/next: (\w+) on "/, (id) => Object.assign(steps[at(id) - 1], { next: drawn[at(id)].isFirstOf ? "end" : id })],
    [/Nothing leads to "(\w+)"/, (id) => Object.assign(steps[at(id)], { needs: [`s${at(id) - 1}`] })],
  ];
  for (let tries = 0; tries < 8; tries++) {
    try {
      normalizeWorkflow(workflow);
      return workflow;
    } catch (error) {
      if (!(error instanceof RmcError)) throw error;
      const [pattern, mend] = remedies.find(([pattern]) => pattern.test(error.message)) ?? [];
      if (!mend) break;
      mend(error.message.match(pattern)[1]);
    }
  }
  return null;
}

/** Workflows as a user writes them. With `asksOften`, most steps have an approval. */
export function randomWorkflows({
  least = 2,
  most = 4,
  runtimes = plainRuntimes,
  keysLapse = false,
  asksOften = false,
} = {}) {
  const effects = [
    ...EFFECTS,
    { effect: "keyed", key: "per-attempt" },
    ...(keysLapse ? [{ effect: "keyed", keyTtl: "2h" }] : []),
  ];
  const asks = asksOften ? fc.option(approval, { freq: 5, nil: undefined }) : rarely(2, approval);
  return fc
    .record({
      drawn: fc.array(stepWith(effects, asks), { minLength: least, maxLength: most }),
      cancel: rarely(6, route),
      hasLoops: flag(2),
      hasItems: flag(5),
      runtime: runtimes,
    })
    .map(build)
    .filter((workflow) => workflow !== null);
}
