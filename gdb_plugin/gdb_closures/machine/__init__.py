"""Machine code: where the values that an instruction used came from. Works without GDB."""
