# What booking.asl.json cannot say of itself.
from: booking.asl.json
steps:
  - { id: ChargeCard, effect: keyed }
  - { id: FreeRoom, undoes: HoldRoom }
