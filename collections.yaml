# Each collection names its members by type: skills, rulebooks, collections.
# `install` deploys a collection with all that its members depend on.

capture:
  description: Record corrections as they happen
  skills:
    - capture-feedback
  rulebooks:
    - feedback-routing

recommended:
  description: The whole loop
  collections:
    - capture
  skills:
    - audit-guidance
    - capture-feedback
    - migrate-feedback-memories
    - mine-corrections
    - refine-guidance
    - collaborate
