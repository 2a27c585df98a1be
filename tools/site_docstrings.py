"""A Griffe extension, which fits Trivet's docstrings and declarations to the manual's API pages."""

import re
import textwrap

import griffe

_EXAMPLE = re.compile(r"^Example:\n((?:(?: {4}.*)?(?:\n|$))+)", re.MULTILINE)
_SHARED_ENTRY = re.compile(r"^    (\w+(?:, \w+)+): (.*(?:\n {8}.*)*)", re.MULTILINE)


class ForTheManual(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        """An example is bare code, and arguments may share an entry. Both read well in `help()`, but not to Griffe."""
        if obj.docstring:
            obj.docstring.value = _SHARED_ENTRY.sub(_an_entry_each, _EXAMPLE.sub(_fenced, obj.docstring.value))

    def on_class(self, *, cls: griffe.Class, **_: object) -> None:
        """Pydantic makes a declaration's constructor at run time, and an enumeration's members have no docstrings."""
        ancestors = {base.name for base in cls.mro()}
        if "Spec" in ancestors:
            fields = {name: each for owner in [*reversed(cls.mro()), cls] for name, each in owner.members.items()}
            parameters = [
                griffe.Parameter(
                    name, annotation=each.annotation, kind=griffe.ParameterKind.keyword_only, default=each.value
                )
                for name, each in fields.items()
                if each.is_attribute and "instance-attribute" in each.labels and each.annotation and name[0] != "_"
            ]
            cls.set_member("__init__", griffe.Function("__init__", parameters=griffe.Parameters(*parameters)))
        elif "TextEnum" in ancestors and cls.docstring:
            for name in [name for name in cls.members if name.isupper()]:
                member = cls.members.pop(name)
                cls.docstring.value += f"\n\n- `{name}`" + (f": {member.docstring.value}" if member.docstring else "")


def _fenced(example: re.Match[str]) -> str:
    return f"```python\n{textwrap.dedent(example[1]).strip()}\n```\n\n"


def _an_entry_each(entry: re.Match[str]) -> str:
    return "\n".join(f"    {name}: {entry[2]}" for name in entry[1].split(", "))
