"""Builds XML from nested pairs, for the two exports."""
from collections.abc import Sequence
from typing import Union
from xml.etree import ElementTree

from .description import NOTICE

# A tag, and its text or its children. An element whose text is empty is left out.
Node = tuple[str, Union[str, int, Sequence["Node"]]]


def prose(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def add_children(parent: ElementTree.Element, children: Sequence[Node], prefix: str) -> None:
    for tag, content in children:
        if isinstance(content, (str, int)):
            if content != "":
                ElementTree.SubElement(parent, prefix + tag).text = str(content)
        elif content:
            add_children(ElementTree.SubElement(parent, prefix + tag), content, prefix)


def document(tag: str, attributes: dict[str, str], children: Sequence[Node], prefix: str = "") -> str:
    root = ElementTree.Element(prefix + tag, attributes)
    add_children(root, children, prefix)
    ElementTree.indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {NOTICE} -->\n{ElementTree.tostring(root, "unicode")}\n'
