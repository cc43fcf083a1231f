"""Who owns an address, and whether it is alive. Works on bytes, without GDB."""
