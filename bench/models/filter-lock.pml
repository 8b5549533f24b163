/* filter-lock.ts, for Spin. With FAIR defined it has the liveness property, and a Promela process for each of the
   lock's, because Spin's weak fairness is by process. At most one of a process's actions is enabled, and only the
   process itself changes which, so that is the same as fairness to each action. Otherwise it has the invariant, and
   one process, which is faster. */
#define N 5
#define CLIMBING 0
#define YIELDING 1
#define WAITING 2
#define CRITICAL 3

byte at[N], level[N], rival[N], victim[N];

#define STEPS(p) \
  :: d_step { at[p] == CLIMBING -> level[p]++; at[p] = YIELDING } \
  :: d_step { at[p] == YIELDING -> victim[level[p]] = p; at[p] = WAITING } \
  :: d_step { at[p] == WAITING && (rival[p] == p || level[rival[p]] < level[p] || victim[level[p]] != p) -> \
       if \
       :: rival[p] < N - 1 && victim[level[p]] == p -> rival[p]++ \
       :: else -> rival[p] = 0; at[p] = (level[p] == N - 1 -> CRITICAL : CLIMBING) \
       fi } \
  :: d_step { at[p] == CRITICAL -> level[p] = 0; at[p] = CLIMBING }
#define INSIDE(p) (at[p] == CRITICAL)

#ifdef FAIR
active [N] proctype contender() {
  do
  STEPS(_pid)
  od
}

ltl no_starvation { [] (level[0] > 0 -> <> INSIDE(0)) }
#else
active proctype lock() {
  do
  STEPS(0) STEPS(1) STEPS(2) STEPS(3) STEPS(4)
  :: d_step { INSIDE(0) + INSIDE(1) + INSIDE(2) + INSIDE(3) + INSIDE(4) > 1 -> assert(false) }
  od
}
#endif
