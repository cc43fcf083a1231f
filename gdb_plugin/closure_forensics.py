# closure-forensics: in GDB, `source` this file, then try `help closure`.
#
# GDB runs this in the __main__ that all its scripts share, so it leaves no name behind,
# not even a docstring.


def _load_closure_forensics() -> None:
    import os
    import sys
    from importlib.machinery import ModuleSpec, PathFinder

    if "gdb" not in sys.modules:
        raise SystemExit("This is a GDB plugin. Start gdb and `source` it, or run `closure-forensics --help`.")
    # Not __file__: when another Python script sources this one, that still names the other.
    home = os.path.dirname(os.path.realpath(sys._getframe().f_code.co_filename))

    def library_folders() -> list[str]:
        venv = os.path.join(os.path.dirname(home), ".venv", "lib")
        pythons = os.listdir(venv) if os.path.isdir(venv) else []
        return [home, *(os.path.join(venv, python, "site-packages") for python in pythons)]

    class Finder:
        """Serves our packages to GDB's Python, which is seldom the one that they were installed for."""

        def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
            if name in ("gdb_closures", "pygments", "jinja2", "markupsafe", "zstandard"):
                return PathFinder.find_spec(name, library_folders())
            return None

    if not os.path.isdir(os.path.join(home, "gdb_closures")):
        print(f"closure-forensics: gdb_closures is not in {home}. Source the file that `closure-forensics path` names.")
        return
    if "gdb_closures" not in sys.modules:
        sys.meta_path.append(Finder())  # last, so that other plugins keep their own copies
    from gdb_closures.commands import install

    install()


_load_closure_forensics()
del _load_closure_forensics
