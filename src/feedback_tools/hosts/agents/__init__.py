"""The hosts that share ~/.agents/skills, and get nothing from us but the skills."""


def session(_env: object) -> None:
    return None


def sandbox_step(_env: object) -> None:
    return None
