"""A YAML file that remembers on which line each key stands."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from lwagent.values.errors import InputError

Keys = Sequence[str | int]


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the settings to type, so `no`, `0123` and `1e3` stay as meant."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [entry for entry in entries if entry[0].endswith((":null", ":merge"))]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Looks for repeats before `<<` has merged in any keys, which a mapping's own override."""
        node = super().compose_mapping_node(anchor)
        names = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in names[:position]:
                problem = f'the key "{key.value}" appears twice. Remove or rename one'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return node

    def construct_scalar(self, node: Any) -> Any:
        """No path, device, host or topic can hold a NUL, which quotes can spell as an escape."""
        if "\0" in node.value:
            problem = "a value holds the character \\0. Use single quotes round a backslash"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return super().construct_scalar(node)


def _unseen(source: bytes) -> str:
    """A sentence on the first blank that YAML does not take for one, which no editor shows."""
    for number, line in enumerate(source.splitlines(), 1):
        if b"\t" in line or "\N{NO-BREAK SPACE}".encode() in line:
            return f" Line {number} has a tab or a no-break space. Use plain spaces."
    return ""


class Document:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            source = path.read_bytes()
            loader = _Loader(source)
            self._root = loader.get_single_node()
            self.content = self._root and loader.construct_document(self._root)
        except FileNotFoundError:
            raise InputError(
                f"{path}: No such file. Name another with -c, or write one with: lwagent init"
            ) from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            # The parser quotes what follows a * or a !, which may be a password.
            problem = re.sub(
                r"(alias|tag|handle) '.*", r"\1. Put quotes round it", str(error.problem)
            )
            raise InputError(
                f"{path}:{line}: not valid YAML: {problem}.{_unseen(source)}"
            ) from None
        except ValueError:
            raise InputError(f"{path}: not valid YAML: a value does not fit its !! tag.") from None
        except yaml.YAMLError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None

    def place(self, keys: Keys) -> str:
        """`file:line: dotted.path` of as many of the keys as the file has."""
        node, line, found = self._root, 1, []
        for key in keys:
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            exact = [pair for pair in pairs if pair[0].value == key]
            alike = [pair for pair in pairs if str(pair[0].value).lower() == key]
            if exact or alike:
                # Merged keys come first, and a mapping's own override them.
                name, node = (exact or alike)[-1]
                line = name.start_mark.line + 1
                found.append(name.value)
        return f"{self._path}:{line}" + (f": {'.'.join(found)}" if found else "")
