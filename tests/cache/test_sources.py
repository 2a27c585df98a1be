import os
import subprocess
import sys

DEPENDENCIES = {
    "submodule": ("from mine import submodule", "submodule.VALUE"),
    "relative": ("from .relative import VALUE", "VALUE"),
    "sibling": ("from . import sibling", "sibling.VALUE"),
    "aliased": ("import mine.aliased as other", "other.VALUE"),
    "dotted": ("import mine.dotted", "mine.dotted.VALUE"),
    "wrapped": ("from mine import (\n    circle,\n    wrapped,\n)", "wrapped.VALUE"),
    "starred": ("if True:\n    from mine.starred import *", "VALUE"),
    "indirect": ("from mine.circle import VALUE", "VALUE"),
    "inner/__init__": ("from mine.inner import VALUE", "VALUE"),
}
CHECK = """
import importlib, sys
kernels = [importlib.import_module(f"mine.user{number}").value for number in range(int(sys.argv[1]))]
print({each() for each in kernels}, {len(each.stats.cache_hits) for each in kernels})
"""


def test_a_kernel_follows_whatever_it_imports_and_nothing_else(tmp_path):
    package = tmp_path / "mine"
    (package / "inner").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "circle.py").write_text("import mine.back\nfrom mine.indirect import VALUE")
    (package / "back.py").write_text("import mine.circle")
    for number, (statement, value) in enumerate(DEPENDENCIES.values()):
        source = f"from trivet.compiled import kernel\n{statement}\n@kernel()\ndef value():\n    return {value}\n"
        (package / f"user{number}.py").write_text(source)

    def values_and_hits(value, names):
        for name in names:
            (package / f"{name}.py").write_text(f"VALUE = {value}")
        command = [sys.executable, "-B", "-c", CHECK, str(len(DEPENDENCIES))]
        environment = os.environ | {"TRIVET_CACHE": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert values_and_hits(1, DEPENDENCIES) == ["{1}", "{0}"]
    assert values_and_hits(2, ["unrelated"]) == ["{1}", "{1}"]
    assert values_and_hits(3, DEPENDENCIES) == ["{3}", "{0}"]
