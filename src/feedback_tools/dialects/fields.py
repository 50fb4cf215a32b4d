"""Fields of what a host sends. A model wrote a tool's input, so that may have any shape."""


def field_of(fields: object, name: str) -> object:
    return fields.get(name) if isinstance(fields, dict) else None


def text_of(fields: object, name: str) -> str:
    value = field_of(fields, name)
    return value if isinstance(value, str) else ""
