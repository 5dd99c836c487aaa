"""The Markdown pages, as the docs' tests read them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]

_NAMED = re.compile(r"# ([\w./-]+\.(?:py|yaml|toml))\n")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    """That of its opening fence."""

    @property
    def file_name(self):
        """A first line such as `# order.yaml` names the file that the block is."""
        return (named := _NAMED.match(self.text)) and named[1]


@dataclass
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    @cached_property
    def _tokens(self):
        return MarkdownIt("commonmark").enable("table").parse(self.path.read_text(encoding="utf-8"))

    def blocks(self, *languages):
        fences = (token for token in self._tokens if token.type == "fence")
        every = (Block(token.info, token.content, token.map[0] + 1) for token in fences)
        return [block for block in every if not languages or block.language in languages]

    @property
    def _inline(self):
        return [child for token in self._tokens for child in token.children or ()]

    @property
    def code_spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        return [link for token in self._inline if (link := token.attrs.get("href") or token.attrs.get("src"))]

    @cached_property
    def anchors(self):
        """As GitHub makes them."""
        found = []
        for position, token in enumerate(self._tokens):
            if token.type == "heading_open":
                title = "".join(child.content for child in self._tokens[position + 1].children)
                found.append(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))
        return {
            f"{slug}-{earlier}" if (earlier := found[:position].count(slug)) else slug
            for position, slug in enumerate(found)
        }


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))]


def each_page(*languages, without=None):
    """Runs a test for each page, or for each that has a block in one of these languages."""
    pages = [page for page in PAGES if not languages or page.blocks(*languages)]
    return pytest.mark.parametrize("page", [page for page in pages if page.path.name != without], ids=str)
