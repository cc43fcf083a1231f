"""The `closure-forensics` command, which runs outside GDB."""
