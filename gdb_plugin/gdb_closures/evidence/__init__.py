"""Gathers the facts of a crash from the process, for the diagnosis to judge."""
