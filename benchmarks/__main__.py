"""`python -m benchmarks [MODULE...]` prints each ratio beside its target."""

import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.timing import Row


def describe(row: Row) -> str:
    target = ""
    if row.at_least is not None:
        target = f"at least {row.at_least:g}: {'met' if row.value >= row.at_least else 'MISSED'}"
    if row.at_most is not None:
        target = f"at most {row.at_most:g}: {'met' if row.value <= row.at_most else 'MISSED'}"
    notes = "; ".join(filter(None, [target, row.detail]))
    return f"  {row.work}: {row.value:.3g} {row.unit}" + (f" ({notes})" if notes else "")


if __name__ == "__main__":
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    for name in sys.argv[1:] or found:
        module = importlib.import_module(f"benchmarks.{name}")
        if hasattr(module, "measure"):
            print(name, flush=True)
            for row in module.measure():
                print(describe(row), flush=True)
