"""Judges the facts of a crash: one file for each kind of bug. Works without GDB."""
