// An independent interpreter of normalized workflows, which shares no code with models/workflow and keeps a run's history.
// It knows one start, sync records, recovery that continues and keys that last, and no claims, holds or freezes.

const FAULTS = ["error", "timeout"];
const canErr = (step) => step.errors !== "none" && (step.errors || step.onError || step.retry !== undefined);
const isOutside = ({ effect }) => effect === "plain" || effect === "keyed";
const undone = (step) => [step.undoes ?? []].flat();
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** Where each outcome of a step leads, but for the steps that need it. */
function routesOf(step) {
  const { approval } = step;
  return {
    ok: step.oneOf ?? (step.next ? [step.next] : []),
    error: canErr(step) && step.retry !== "forever" ? [step.onError ?? "fail"] : [],
    timeout: step.timeout && step.retry !== "forever" ? [step.onTimeout ?? step.onError ?? "fail"] : [],
    no: approval.onReject ? [approval.onReject] : [],
    unanswered: approval.timeout ? [approval.onTimeout ?? "fail"] : [],
  };
}

function graphOf({ steps, onCancel }) {
  const step = Object.fromEntries(steps.map((each) => [each.id, each]));
  const edges = steps.flatMap(({ id, needs, firstOf = [] }) => [
    ...[...needs, ...firstOf].map((from) => ({ from, to: id, on: "ok", isNeed: needs.includes(from) })),
    ...Object.entries(routesOf(step[id])).flatMap(([on, targets]) => targets.map((to) => ({ from: id, to, on }))),
  ]);
  const reach = (starts, allows = (_) => true) => {
    const found = new Set(starts);
    for (const id of found) for (const edge of edges) if (edge.from === id && allows(edge)) found.add(edge.to);
    return found;
  };
  const isOk = ({ on }) => on === "ok";
  const ids = Object.keys(step);
  const isBack = ({ from, to }) => ids.indexOf(from) >= ids.indexOf(to) && reach([to]).has(from);
  const roots = ids.filter((id) => id !== onCancel && edges.every((edge) => edge.to !== id || isBack(edge)));

  /** Like `reach`, but a join waits for all that it needs. */
  const runnable = (starts, allows) => {
    const found = new Set(starts);
    const isOpen = (edge) => found.has(edge.from) && allows(edge);
    const isMet = ({ to, isNeed }) => !isNeed || edges.every((edge) => edge.to !== to || !edge.isNeed || isOpen(edge));
    for (const _ of steps) for (const edge of edges) if (isOpen(edge) && isMet(edge)) found.add(edge.to);
    return found;
  };

  // The head of a loop is its step with maxVisits. Its body is what lies between the head and a route back to it.
  const loops = {};
  for (const { id: head } of steps.filter(({ maxVisits }) => maxVisits)) {
    const avoids = ({ from, to }) => from !== head && to !== head;
    const outside = runnable([...roots, onCancel], avoids);
    const backs = edges.filter(({ from, to }) => to === head && !outside.has(from));
    const isInside = (id) => !outside.has(id) && backs.some(({ from }) => reach([id], avoids).has(from));
    loops[head] = new Set([head, ...[...reach([head])].filter(isInside)]);
  }
  const isForward = ({ from, to }) => !loops[to]?.has(from);
  const isTangled = edges.some((edge) => isForward(edge) && reach([edge.to], isForward).has(edge.from));
  const isFaultless = (id, head) => reach([head], ({ on, to }) => !FAULTS.includes(on) && loops[head].has(to)).has(id);

  const isAfterYes = ({ from, on }) => on === "ok" || (FAULTS.includes(on) && step[from].fires === "after-approval");
  const usual = reach(roots, isOk);
  /** The steps that can run after at most so many failures, a cancel included, if only the edges in `allows` are taken. */
  const within = (failures, allows) => {
    if (failures === 0) return runnable(roots, (edge) => isOk(edge) && allows(edge));
    const sooner = within(failures - 1, allows);
    return runnable([...roots, onCancel], (edge) => allows(edge) && (isOk(edge) || sooner.has(edge.from)));
  };
  const depthOf = (id) => [...ids.keys()].find((failures) => within(failures, () => true).has(id));
  const isAlwaysBefore = (a, b) => {
    const skips = (edge) => !(edge.from === a && isAfterYes(edge));
    if (a === b || depthOf(b) === undefined) return false;
    return !within(depthOf(a) === depthOf(b) ? depthOf(b) : ids.length, skips).has(b);
  };
  const isSometimesBefore = (a, b) => {
    const allows = (edge) => (isForward(edge) || !loops[edge.to].has(a)) && (isOk(edge) || !step[b].undoes);
    return edges.some((edge) => edge.from === a && isAfterYes(edge) && allows(edge) && reach([edge.to], allows).has(b));
  };
  const leadsTo = (a, b) => a !== b && reach([a], isForward).has(b);

  // An undo means giving up, unless no run can end without one.
  const direct = reach(roots, (edge) => isOk(edge) && !step[edge.to]?.undoes);
  const canEnd =
    direct.has("end") || [...direct].some((id) => step[id] && !edges.some((e) => e.from === id && isOk(e)));
  const main = canEnd ? direct : usual;
  const pairs = (relates) => Object.fromEntries(ids.map((b) => [b, ids.filter((a) => relates(a, b))]));
  return {
    ...{ step, roots, loops, main, isTangled, afterCancel: reach([onCancel]) },
    sources: pairs((a, b) => edges.some(({ from, to }) => from === a && to === b)),
    before: pairs(leadsTo),
    faultless: pairs((id, head) => loops[head] && isFaultless(id, head)),
    always: pairs((a, b) => step[a].approval && isAlwaysBefore(a, b)),
    sometimes: pairs((a, b) => step[a].approval && isSometimesBefore(a, b)),
  };
}

/** The ids of the properties that some run violates, sorted. Null if a loop has two ways in, or past `limit` states. */
export function naiveViolations(workflow, limit = Infinity) {
  const { steps, onCancel, runtime } = workflow;
  const { step, roots, loops, main, isTangled, afterCancel, sources, before, faultless, always, sometimes } =
    graphOf(workflow);
  if (isTangled) return null;
  const approvals = steps.filter(({ approval }) => approval).map(({ id }) => id);
  const violated = new Set();

  // A job is one visit of one item of a step. `laps` counts the visits of each loop around it, `rounds` those that were
  // no retry, and `said` is what each approval on the way to it came to.
  const itemsOf = (id) => Array.from({ length: step[id].items ?? 1 }, (_, item) => item);
  const sharesItems = (a, b) => step[a].items !== undefined && step[a].items === step[b].items;
  const inSameLap = (a, b) => Object.keys(a.laps).every((head) => (b.laps[head] ?? a.laps[head]) === a.laps[head]);
  const jobsOf = (s, id) => Object.values(s.jobs).filter((job) => job.id === id);
  const mayBegin = (s, { id }) => !s.failed && (!s.cancelled || afterCancel.has(id));
  const isOpen = (s, job) => !job.outcome && mayBegin(s, job);
  const isWaiting = (s, job) => isOpen(s, job) && job.asked && !job.answer;
  const readyIn = (s) => Object.values(s.jobs).filter((job) => isOpen(s, job) && !isWaiting(s, job));

  function place(id, from) {
    const around = Object.keys(loops).filter((head) => loops[head].has(id));
    const counts = (given) => Object.fromEntries(around.map((head) => [head, given?.[head] ?? 1]));
    return { id, laps: counts(from?.laps), rounds: counts(from?.rounds), said: { ...from?.said } };
  }

  function add(s, job, items = itemsOf(job.id)) {
    for (const item of items) {
      const name = [job.id, item, ...Object.values(job.laps)].join();
      s.jobs[name] ??= { ...structuredClone(job), item, name, landed: 0, standing: 0, late: 0 };
      // A no that leads here counts, though another route came first.
      for (const later of Object.values(s.jobs).filter(({ id }) => id === job.id || before[id].includes(job.id)))
        for (const id in job.said) if (job.said[id] === "no" && inSameLap(later, job)) later.said[id] ??= "no";
      if (s.kept === job.id && !s.jobs[name].answer) {
        s.kept = null;
        answer(s, s.jobs[name], "yes");
      }
    }
  }

  const goesBack = (job, to) => loops[to]?.has(job.id);
  const isSpent = (job, to) => goesBack(job, to) && job.laps[to] >= step[to].maxVisits;

  /** For each item of `id` that an item of `to` waits for, its job in the lap of `job`, if that has come. */
  const arrivals = (s, job, id, to, item) =>
    (sharesItems(id, to) ? [item] : itemsOf(id)).map((its) =>
      jobsOf(s, id).findLast(
        (other) => other.item === its && other.sent?.includes(to) && inSameLap(other, place(to, job)),
      ),
    );

  /** Sends the run from `job` to a step, which first waits for each of `awaited` to have come too. */
  function send(s, job, to, awaited = []) {
    if (to === "fail" || isSpent(job, to)) s.failed = true;
    if (to === "end" || s.failed) return;
    const sent = place(to, job);
    for (const item of sharesItems(job.id, to) ? [job.item] : itemsOf(to)) {
      const come = awaited.flatMap((id) => arrivals(s, job, id, to, item));
      if (come.includes(undefined)) continue;
      const next = structuredClone(sent);
      for (const { said } of come) for (const id in said) if (next.said[id] !== "no") next.said[id] = said[id];
      // Where one item is enough to go on, the others may not have had their yes.
      for (const id of awaited.length > 0 || sharesItems(job.id, to) || !main.has(to) ? [] : approvals)
        if (next.said[id] === "yes" && jobsOf(s, id).filter((one) => one.answer === "yes").length < step[id].items)
          delete next.said[id];
      if (goesBack(job, to)) {
        next.laps[to]++;
        if (!FAULTS.includes(job.outcome) && faultless[to].includes(job.id)) next.rounds[to]++;
        for (const id of loops[to]) delete next.said[id];
      }
      add(s, next, [item]);
    }
  }

  function record(s, job, outcome, to) {
    if (job.outcome) return;
    job.outcome = outcome;
    if (outcome !== "ok") {
      if (to === "end") s.unfinished = true;
      return send(s, job, to);
    }
    const { effect, fires } = step[job.id];
    if (effect === "transactional" && (fires === "after-approval" || runtime.reenters || !job.asked)) land(s, job);
    const needing = steps.filter(({ needs, firstOf = [] }) => [...needs, ...firstOf].includes(job.id));
    job.sent = [...needing.map(({ id }) => id), ...(to && to !== "end" ? [to] : [])];
    if (job.sent.length === 0 && !main.has(job.id)) s.unfinished = true;
    if (to) send(s, job, to, [job.id]);
    for (const { id, needs, firstOf } of needing) send(s, job, id, firstOf ? [] : needs);
  }

  function answer(s, job, word, spare = 0) {
    s.spare += spare;
    job.answer = word;
    job.said[job.id] = word === "yes" ? "yes" : "no";
    if (word === "yes" && !main.has(job.id))
      for (const id of approvals) if (job.said[id] === "no" || !before[id].includes(job.id)) job.said[id] = "yes";
  }

  const targetsOf = (s, undo) =>
    undone(step[undo.id])
      .flatMap((id) => jobsOf(s, id))
      .filter((job) => !sharesItems(job.id, undo.id) || job.item === undo.item);

  function land(s, job) {
    const { id, effect, key, approval, fires, unapproved } = step[job.id];
    const isNoLater = (undo) => Object.keys(job.laps).every((head) => job.laps[head] <= (undo.laps[head] ?? Infinity));
    const buries = (undo) => step[undo.id].tombstone && undo.landed && targetsOf(s, undo).includes(job);
    if (Object.values(s.jobs).some((undo) => buries(undo) && isNoLater(undo))) return;
    // A step that handles an error does so anew each time.
    const roundOf = ({ laps, rounds }) =>
      Object.keys(laps).map((head) => (faultless[head].includes(id) ? rounds : laps)[head]);
    const isRetried = (other) => FAULTS.includes(other.outcome) || same(roundOf(other), roundOf(job));
    const isRepeat =
      job.landed || jobsOf(s, id).some((other) => other.standing && other.item === job.item && isRetried(other));
    if (isRepeat && effect === "keyed" && key === "stable") return;
    if (isRepeat) violated.add(`EO:${id}`);
    const lacks = (other) =>
      job.said[other] !== "yes" && (always[id].includes(other) || (job.said[other] && sometimes[id].includes(other)));
    if (approval && fires === "after-approval" && job.answer !== "yes") violated.add(`APPROVED:${id}`);
    if (!unapproved && approvals.some(lacks)) violated.add(`APPROVED:${id}`);
    job.landed = job.standing = 1;
    for (const target of targetsOf(s, job)) target.standing = 0;
  }

  /** What a worker can do next. Each move is a function that changes a copy of the state. */
  function* work(s, w) {
    const { at, name, tries } = s.workers[w];
    const goTo = (t, next, fields = {}) => {
      t.workers[w] = next === "read" || next === "idle" ? { at: next } : { ...t.workers[w], at: next, ...fields };
    };
    if (at === "read") {
      const ready = readyIn(s);
      if (ready.length === 0) yield (t) => goTo(t, "idle");
      for (const job of ready) {
        const { approval, fires } = step[job.id];
        const asks = approval && !job.answer;
        const outcome = job.answer === "no" || job.answer === "unanswered" ? job.answer : "ok";
        const attempts = fires === "before-approval" ? !job.asked || runtime.reenters : !asks && outcome === "ok";
        const isSkipped = outcome !== "ok" && !isOutside(step[job.id]);
        const after = asks ? "ask" : "record";
        yield (t) => goTo(t, attempts && !isSkipped ? "attempt" : after, { name: job.name, tries: 0, after, outcome });
      }
    } else if (at === "ask") {
      yield (t) => {
        const job = t.jobs[name];
        if (step[job.id].effect === "transactional" && step[job.id].fires === "before-approval" && !job.asked)
          land(t, job);
        job.asked = true;
        goTo(t, readyIn(t).length > 0 ? "read" : "idle");
      };
    } else if (at === "attempt") {
      const its = step[s.jobs[name].id];
      const fail = (t, outcome) => {
        if (tries < its.retry) t.workers[w].tries++;
        else if (its.retry !== "forever") goTo(t, "record", { outcome });
      };
      yield (t) => {
        if (isOutside(its)) land(t, t.jobs[name]);
        goTo(t, t.workers[w].after);
      };
      if (canErr(its)) yield (t) => fail(t, "error");
      if (canErr(its) && isOutside(its) && its.errors !== "before-effect")
        yield (t) => {
          land(t, t.jobs[name]);
          fail(t, "error");
        };
      if (its.timeout)
        yield (t) => {
          // Only `retry: forever` can reach the cap.
          if (isOutside(its)) t.jobs[name].late = Math.min(t.jobs[name].late + 1, 3);
          fail(t, "timeout");
        };
    } else if (at === "record") {
      const [job, { outcome }] = [s.jobs[name], s.workers[w]];
      const routes = routesOf(step[job.id])[outcome];
      const left = routes.filter((to) => !isSpent(job, to));
      for (const to of left.length > 0 ? left : [routes[0]])
        yield (t) => {
          record(t, t.jobs[name], outcome, to);
          goTo(t, "read");
        };
    }
  }

  const waking = (change) => (s) => {
    change(s);
    const idle = s.workers.find(({ at }) => at === "idle");
    if (idle) idle.at = "read";
  };
  const listens = (s) => s.workers.some(({ at }) => at === "idle");
  const copies = runtime.deliveries;
  const replying = (name, word, spare) => waking((s) => answer(s, s.jobs[name], word, spare));

  function* mustHappen(s) {
    for (const w of s.workers.keys()) yield* work(s, w);
    if (!listens(s)) return;
    for (const { id, name, lost } of Object.values(s.jobs).filter((job) => isWaiting(s, job))) {
      if (!lost) yield replying(name, "yes", copies - 1);
      if (!lost && step[id].approval.onReject)
        yield (t) => {
          t.noes += copies - 1;
          replying(name, "no", 0)(t);
        };
      if (step[id].approval.timeout) yield replying(name, "unanswered", lost ? 0 : copies);
    }
  }

  function* mayHappen(s, isOver) {
    for (const job of Object.values(s.jobs)) {
      const { id, name, late, asked, lost } = job;
      if (late)
        yield (t) => {
          t.jobs[name].late--;
          land(t, t.jobs[name]);
        };
      const { approval, fires, effect } = step[id];
      const isRequested = fires === "after-approval" || effect === "none" || job.landed;
      if (approval.early && isOpen(s, job) && isRequested && !asked && !lost && !job.answer)
        yield (t) => {
          t.jobs[name].lost = approval.early === "lost";
          if (approval.early === "kept") answer(t, t.jobs[name], "yes", copies - 1);
        };
      // The request for an answer may also be the effect of the step before.
      for (const next of job.landed && !job.outcome && !s.kept ? approvals : [])
        if (step[next].approval.early === "kept" && sources[next].includes(id) && jobsOf(s, next).length === 0)
          yield (t) => Object.assign(t, { kept: next, spare: t.spare + copies - 1 });
      if (s.spare && runtime.answers === "bare" && listens(s) && isWaiting(s, job)) yield replying(name, "stale", -1);
    }
    if (isOver) return;
    for (const kind of ["spare", "noes"]) if (s[kind] && listens(s)) yield waking((t) => t[kind]--);
    for (const [w, { name }] of s.workers.entries())
      if (name && s.crashes < runtime.crashes)
        yield (t) => {
          t.crashes++;
          t.workers[w] = { at: "read" };
        };
    if (onCancel && !s.cancelled && Object.values(s.jobs).some((job) => isOpen(s, job)))
      yield waking((t) => {
        t.cancelled = true;
        if (step[onCancel]) add(t, place(onCancel));
        else t.failed = true;
      });
  }

  function judge(s) {
    const jobs = Object.values(s.jobs);
    const isUnfinished = s.failed || s.cancelled || s.unfinished;
    const isStarved = (met, to) => {
      const item = sharesItems(met.id, to) ? met.item : 0;
      if (jobsOf(s, to).some((job) => job.item === item && inSameLap(job, met))) return false;
      const awaited = step[to].needs.includes(met.id) ? step[to].needs : [met.id];
      return !awaited.some((id) => arrivals(s, met, id, to, item).includes(undefined) && before[id].includes(met.id));
    };
    if (jobs.some((job) => isWaiting(s, job))) return violated.add("LIVE");
    if (!isUnfinished && jobs.some((job) => job.sent?.some((to) => isStarved(job, to)))) violated.add("LIVE");
    const left = jobs.filter(({ id, standing }) => standing && steps.some((undo) => undone(undo).includes(id)));
    const failed = jobs.filter(({ id, outcome }) => step[id].undoes && FAULTS.includes(outcome));
    for (const undo of failed)
      if ((isUnfinished ? left : targetsOf(s, undo)).some(({ standing }) => standing)) violated.add(`UNDO:${undo.id}`);
    if (isUnfinished && failed.length === 0) for (const { id } of left) violated.add(`UNDONE:${id}`);
  }

  const workers = Array.from({ length: runtime.workers }, (_, w) => ({ at: w === 0 ? "read" : "idle" }));
  const first = { jobs: {}, workers, spare: 0, noes: 0, kept: null, crashes: 0 };
  for (const id of roots) add(first, place(id));
  const seen = new Set([JSON.stringify(first)]);
  for (const text of seen) {
    if (seen.size > limit) return null;
    const s = JSON.parse(text);
    const due = [...mustHappen(s)];
    if (due.length === 0) judge(s);
    for (const move of [...due, ...mayHappen(s, due.length === 0)]) {
      const t = JSON.parse(text);
      move(t);
      t.jobs = Object.fromEntries(Object.entries(t.jobs).sort(([a], [b]) => (a < b ? -1 : 1)));
      seen.add(JSON.stringify(t));
    }
  }
  return [...violated].sort();
}
