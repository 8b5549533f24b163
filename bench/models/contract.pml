/* The fault-free Resume Contract at the paper preset, with its seven invariants. One process of d_steps is Spin's
   fastest form: it has a single control state, so Spin's states are exactly the model's. */
#define TASKS 10
#define GATE 5
#define RESUMES 5
#define CRASHES 4
#define STRAYS 4
#define CONTINUE 1

/* Steps count from 1, and so do answers and decisions. An unused place in a list is 0. */
unsigned next : 4 = 1;
unsigned frontier : 4;
unsigned logged : 4;
unsigned answer : 3;
unsigned branches : 3;
unsigned crashes : 3;
unsigned strays : 3;
unsigned consumptions : 3;
bit parked, asked, reentered, rebuilt;
byte effects[TASKS];
byte logStep[TASKS], logInvalid[TASKS];
byte supplied[RESUMES], served[RESUMES];
byte crashedAt[CRASHES], decision[CRASHES];

#define ALL4(p) (p(0) && p(1) && p(2) && p(3))
#define ALL5(p) (ALL4(p) && p(4))
#define ALL10(p) (ALL5(p) && p(5) && p(6) && p(7) && p(8) && p(9))
#define ONCE(i) (effects[i] <= 1)
#define SERVED(i) (supplied[i] == served[i])
#define VALID(i) (!logInvalid[i])
#define AGREE(i, j) (crashedAt[i] != crashedAt[j] || decision[i] == decision[j])

#define PC (!reentered && !rebuilt)
#define EO ALL10(ONCE)
#define FD ALL5(SERVED)
#define CV ALL10(VALID)
#define CO ONCE(GATE - 1)
#define RD (AGREE(0, 1) && AGREE(0, 2) && AGREE(0, 3) && AGREE(1, 2) && AGREE(1, 3) && AGREE(2, 3))
#define SC (consumptions <= 1)

inline checkpoint(step) {
  logStep[logged] = step; logInvalid[logged] = 0; logged++;
  frontier = (step > frontier -> step : frontier);
  next = step + 1
}

inline branch(v) {
  supplied[branches] = v; served[branches] = v; branches++
}

#define RESUME(v) d_step { parked && branches < RESUMES -> \
  parked = 0; answer = v; consumptions++; \
  effects[GATE - 1] = (effects[GATE - 1] == 0 -> 1 : effects[GATE - 1]); \
  checkpoint(GATE); branch(v) }
#define FORK(v) d_step { answer != 0 && branches < RESUMES -> branch(v) }

active proctype contract() {
end:
  do
  :: d_step { next <= TASKS && !parked && (next != GATE || answer != 0) ->
       effects[next - 1]++; reentered = reentered || next <= frontier; checkpoint(next) }
  :: d_step { next == GATE && !parked && !asked -> parked = 1; asked = 1 }
  :: RESUME(1) :: RESUME(2) :: RESUME(3) :: RESUME(4)
  :: FORK(1) :: FORK(2) :: FORK(3) :: FORK(4)
  :: d_step { crashes < CRASHES && !parked && next >= 2 && next <= TASKS ->
       crashedAt[crashes] = frontier; decision[crashes] = CONTINUE; crashes++; next = frontier + 1 }
  :: d_step { next > TASKS && strays < STRAYS -> strays++ }
  /* As a guard, the invariants are evaluated once for each state, and add no transition. */
  :: d_step { !(PC && EO && FD && CV && CO && RD && SC) -> assert(false) }
  od
}
