"""Changes the values in a YAML text, and leaves every other character as it is."""

import copy
import re
from collections.abc import Iterator
from typing import Any

import yaml

from hrc_cell.documents import Loader, children

_COMMENT = re.compile(r"(?:^|[ \t])(#[^\r\n]*)", re.MULTILINE)
_WIDTH = 100


def spliced(text: str, wanted: object) -> str:
    """The text, changed so that it reads as `wanted`, which the caller should make sure of.

    An alias of something that changes is written out, so that it keeps its value.
    """
    splicer = _Splicer(text)
    root = splicer.get_single_node()
    if root is not None:
        splicer.change(root, wanted)
    return splicer.result()


def _flow(value: object) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**30)[1:-2]


def _rows(value: object) -> list[str]:
    """As the lines of a block, or as one line if that is short or holds only numbers."""
    if isinstance(value, dict) and len(_flow(value)) > _WIDTH - 4:
        return [row for key, inner in value.items() for row in _pair(key, inner)]
    return [_flow(value)]


def _items(values: list[object]) -> list[str]:
    return [("  " if n else "- ") + row for value in values for n, row in enumerate(_rows(value))]


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _pair(key: str, value: Any) -> list[str]:
    if _is_table(value):
        return [f"{key}:", *(f"  {row}" for row in _items(value))]
    return [f"{key}: {_flow(value)}"]


def _gone(old: list[object], new: list[object]) -> int | None:
    """The index of the one item that `new` lacks, if that is all."""
    index = next((i for i, item in enumerate(new) if item != old[i]), len(new))
    return index if old[index + 1 :] == new[index:] else None


def _value(node: yaml.Node) -> Any:
    return Loader("").construct_document(copy.deepcopy(node))


class _Splicer(Loader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._text, self._newline = text, "\r\n" if "\r\n" in text else "\n"
        self._aliases: dict[yaml.Node, yaml.Node] = {}
        self._changed: set[yaml.Node] = set()
        self._edits: list[tuple[int, int, str]] = []

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """An alias gets a node of its own, which stands where the alias does."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        if not isinstance(event, yaml.AliasEvent):
            return node
        alias = copy.copy(node)
        alias.start_mark, alias.end_mark = event.start_mark, event.end_mark
        self._aliases[alias] = node
        return alias

    def change(self, node: yaml.Node, new: Any, *, in_flow: bool = False) -> None:
        if (old := _value(node)) == new:
            return
        self._changed.add(node)
        own = node not in self._aliases and type(old) is type(new) and bool(children(node))
        flow = in_flow or not self._is_block(node)
        if own and isinstance(old, dict) and old.keys() <= new.keys():
            self._change_mapping(node, old, new, flow=flow)
        elif own and isinstance(old, list) and len(old) <= len(new):
            for child, value in zip(node.value, new, strict=False):
                self.change(child, value, in_flow=flow)
            more = new[len(old) :]
            self._append(node, [_flow(value) for value in more] if flow else _items(more))
        elif own and not flow and isinstance(old, list) and (gone := _gone(old, new)) is not None:
            self._remove(node.value[gone])
        else:
            self._replace(node, new)

    def result(self) -> str:
        for alias, target in self._aliases.items():
            if target in self._changed and alias not in self._changed:
                self._edits.append((alias.start_mark.index, self._end(alias), _flow(_value(alias))))
        text = self._text
        for start, end, new in sorted(self._edits, key=lambda edit: edit[:2])[::-1]:
            text = text[:start] + new + text[end:]
        return text

    def _change_mapping(self, node: yaml.Node, old: Any, new: Any, *, flow: bool) -> None:
        written = {key.value: (key, value) for key, value in node.value}
        more = {}
        for name, value in new.items():
            if name not in written:
                if name not in old or old[name] != value:  # It may come from a merge.
                    more[name] = value
            elif not flow and _is_table(value) and _value(written[name][1]) == []:
                self._fill(*written[name], value)
            else:
                key, inner = written[name]
                self.change(inner, value, in_flow=flow)
                if value == [] and self._is_block(inner) and len(inner.value) == 1:
                    colon = self._text.index(":", key.end_mark.index) + 1
                    self._edits.append((colon, colon, " []"))
        if flow:
            self._append(node, [f"{name}: {_flow(value)}" for name, value in more.items()])
        else:
            self._append(node, [row for pair in more.items() for row in _pair(*pair)])

    def _fill(self, key: yaml.Node, empty: yaml.Node, values: list[object]) -> None:
        """`key: []` becomes a block."""
        self._changed.add(empty)
        start, end = len(self._text[: empty.start_mark.index].rstrip(" ")), self._end(empty)
        self._edits.append((start, end, ""))
        self._add_rows(end, key.start_mark.column + 2, _items(values))

    def _append(self, node: yaml.Node, rows: list[str]) -> None:
        end = self._end(children(node)[-1])
        if self._is_block(node):
            self._add_rows(end, self._first(node)[1], rows)
        else:
            self._edits.append((end, end, "".join(f", {row}" for row in rows)))

    def _add_rows(self, after: int, column: int, rows: list[str]) -> None:
        at = self._line_end(after)
        self._edits.append((at, at, "".join(self._newline + " " * column + row for row in rows)))

    def _remove(self, item: yaml.Node) -> None:
        """The lines of one item of a block, but for their comments."""
        self._changed.update(self._within(item))
        dash = self._text.rfind("-", 0, item.start_mark.index)
        line, end = self._text.rfind("\n", 0, dash) + 1, self._line_end(self._end(item))
        lead = self._newline + self._text[line:dash]
        comments = "".join(lead + comment for comment in _COMMENT.findall(self._text[line:end]))
        self._edits.append((line - len(self._newline), end, comments))

    def _line_end(self, index: int) -> int:
        return index + len(re.split(r"[\r\n]", self._text[index:], maxsplit=1)[0])

    def _replace(self, node: yaml.Node, new: Any) -> None:
        self._changed.update(self._within(node))
        start, end, text = node.start_mark.index, self._end(node), _flow(new)
        if self._is_block(node) and isinstance(node, yaml.SequenceNode) and new:
            start, column = self._first(node)
            text = (self._newline + " " * column).join(_items(new))
        line = self._text.rfind("\n", 0, start) + 1
        indent = re.split(r"\S", self._text[line:], maxsplit=1)[0]
        comments = _COMMENT.findall(self._text[start:end])
        self._edits.append((line, line, "".join(indent + c + self._newline for c in comments)))
        self._edits.append((start, end, text))

    def _within(self, node: yaml.Node) -> Iterator[yaml.Node]:
        yield node
        for child in () if node in self._aliases else children(node):
            yield from self._within(child)

    def _is_block(self, node: yaml.Node) -> bool:
        is_group = isinstance(node, yaml.CollectionNode)
        return is_group and node not in self._aliases and not getattr(node, "flow_style", False)

    def _first(self, block: yaml.Node) -> tuple[int, int]:
        """The index and the column of its first key or dash."""
        if isinstance(block, yaml.MappingNode):
            index = block.value[0][0].start_mark.index
        else:
            index = self._text.rfind("-", 0, block.value[0].start_mark.index)
        return index, index - self._text.rfind("\n", 0, index) - 1

    def _end(self, node: yaml.Node) -> int:
        """A block's own mark lies beyond the comments that follow it."""
        return self._end(children(node)[-1]) if self._is_block(node) else node.end_mark.index
