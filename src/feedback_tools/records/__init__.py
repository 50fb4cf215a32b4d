"""Events, marks, rules and origins: their formats, and the lessons derived from them. Pure."""
