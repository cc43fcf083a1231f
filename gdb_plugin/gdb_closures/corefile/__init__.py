"""Core files as files: what they hold, and the account that we store in them."""
