# A manager has three days to approve an expense, and then it goes to a director.
# The manager's late click does not say which question it answers, so it is taken for the director's yes.
name: approval-timeout
steps:
  - id: manager
    effect: none
    approval: { timeout: 3d, onTimeout: director, onReject: decline }
    next: pay
  - id: director
    effect: none
    approval: { onReject: decline }
  - id: pay
    effect: keyed
    next: end

  - id: decline
    effect: keyed
