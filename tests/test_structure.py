"""What import-linter does not hold: no circle between files, no name for two classes, and a documented interface."""

import ast
import graphlib
import inspect
import textwrap
from collections import Counter
from enum import Enum

import grimp
import pytest

import trivet
from trivet.about import PACKAGE_FOLDER
from trivet.contract.spec import Spec
from trivet.fallow import Session
from trivet.kitchen.fixtures.fixture import Fixture
from trivet.robocasa365 import authoring
from trivet.robocasa365.builtin import conditions

OFFERED = {
    **{
        name: getattr(trivet, name)
        for name in [*trivet.__all__, "evaluate", "open_run", "compare", "sweep", "robustness"]
    },
    **{name: getattr(authoring, name) for name in authoring.__all__},
    "Session": Session,
}


def test_no_files_import_each_other_in_a_circle_even_for_types():
    graph = grimp.build_graph("trivet", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_no_two_public_classes_have_one_name():
    statements = [node for path in PACKAGE_FOLDER.rglob("*.py") for node in ast.parse(path.read_bytes()).body]
    names = Counter(node.name for node in statements if isinstance(node, ast.ClassDef) and node.name[0] != "_")
    assert [name for name, count in names.items() if count > 1] == []


def own_docstring(thing):
    text = vars(thing).get("__doc__") if inspect.isclass(thing) else thing.__doc__
    return "" if not text or text.startswith(f"{thing.__name__}(") else text  # A dataclass makes up its own.


@pytest.mark.parametrize("name", OFFERED)
def test_whatever_users_call_says_what_it_is_with_its_arguments_and_an_example(name):
    thing = OFFERED[name]
    if not (inspect.isclass(thing) or inspect.isfunction(thing)):
        return  # A union of other classes.
    text = own_docstring(thing)
    assert len(text.split()) >= 4
    if inspect.isclass(thing) and issubclass(thing, Enum | Exception | Fixture):
        return
    assert "Example:" in text
    parameters = inspect.signature(thing).parameters.values()
    is_made_by_trivet = name in ("Staging", "Environment", "Simulator", "Adapter")
    assert is_made_by_trivet or not [each.name for each in parameters if each.name not in text and each.name != "kind"]


def test_every_condition_says_what_it_tests():
    assert not [name for name in conditions.__all__ if len(own_docstring(getattr(conditions, name)).split()) < 4]


@pytest.mark.parametrize("name", [name for name in trivet.__all__ if isinstance(getattr(trivet, name), type(Spec))])
def test_a_declarations_example_is_valid(name):
    example = textwrap.dedent(own_docstring(getattr(trivet, name)).partition("Example:")[2])
    assert eval(example.strip(), OFFERED) is not None
