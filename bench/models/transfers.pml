/* transfers.ts, for Spin. */
#define COINS 23

byte balance[8] = { COINS, 0, 0, 0, 0, 0, 0, 0 };

#define MOVE(from, to) d_step { balance[from] > 0 -> balance[from]--; balance[to]++ }
#define TOTAL (balance[0] + balance[1] + balance[2] + balance[3] + balance[4] + balance[5] + balance[6] + balance[7])

active proctype bank() {
  do
  :: MOVE(0, 1) :: MOVE(0, 2) :: MOVE(0, 3) :: MOVE(0, 4) :: MOVE(0, 5) :: MOVE(0, 6) :: MOVE(0, 7)
  :: MOVE(1, 0) :: MOVE(1, 2) :: MOVE(1, 3) :: MOVE(1, 4) :: MOVE(1, 5) :: MOVE(1, 6) :: MOVE(1, 7)
  :: MOVE(2, 0) :: MOVE(2, 1) :: MOVE(2, 3) :: MOVE(2, 4) :: MOVE(2, 5) :: MOVE(2, 6) :: MOVE(2, 7)
  :: MOVE(3, 0) :: MOVE(3, 1) :: MOVE(3, 2) :: MOVE(3, 4) :: MOVE(3, 5) :: MOVE(3, 6) :: MOVE(3, 7)
  :: MOVE(4, 0) :: MOVE(4, 1) :: MOVE(4, 2) :: MOVE(4, 3) :: MOVE(4, 5) :: MOVE(4, 6) :: MOVE(4, 7)
  :: MOVE(5, 0) :: MOVE(5, 1) :: MOVE(5, 2) :: MOVE(5, 3) :: MOVE(5, 4) :: MOVE(5, 6) :: MOVE(5, 7)
  :: MOVE(6, 0) :: MOVE(6, 1) :: MOVE(6, 2) :: MOVE(6, 3) :: MOVE(6, 4) :: MOVE(6, 5) :: MOVE(6, 7)
  :: MOVE(7, 0) :: MOVE(7, 1) :: MOVE(7, 2) :: MOVE(7, 3) :: MOVE(7, 4) :: MOVE(7, 5) :: MOVE(7, 6)
  :: d_step { TOTAL != COINS -> assert(false) }
  od
}
