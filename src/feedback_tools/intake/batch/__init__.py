"""What a migration and a mining share: a pending plan, and the decisions that are read into it."""
