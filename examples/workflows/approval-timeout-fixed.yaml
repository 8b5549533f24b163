# approval-timeout.yaml, mended. Each answer names its question, so a late one opens nothing.
name: approval-timeout-fixed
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
runtime:
  answers: by-id
