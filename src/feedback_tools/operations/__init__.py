"""Commands that span the packages below."""
