"""Running as someone whom file modes bind. Root is not such a user."""

import os

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
NOBODY = 65534

# The interpreter may be in root's home, so whatever is needed later is imported first.
AS_UNPRIVILEGED = f"""
import filelock, hashlib, importlib, os, pkgutil, sqlite3, subprocess, traceback, argrepair_server
for module in pkgutil.walk_packages(argrepair_server.__path__, "argrepair_server."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
import locale, rapidfuzz.distance, shutil
if os.geteuid() == 0:
    os.setuid({NOBODY})
"""
