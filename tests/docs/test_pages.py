"""What the docs show exists, parses and is up to date."""

import json
import re
import shlex
import tomllib
from itertools import takewhile
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from cyclopts import CycloptsError, MissingArgumentError

from scripts import reference
from steerableplex import Scenario
from steerableplex.cli.app import app
from steerableplex.core.scenario.files import load_scenarios, variables_in
from tests.docs.pages import PAGES, ROOT, Page, each_page

PACKAGE = ROOT / "src" / "steerableplex"
SOURCE_FOLDERS = {"src", "tests", "examples", "docs", "scripts", ".ci"} | {
    path.parent.name for path in PACKAGE.glob("*/__init__.py")
}
SHELLS = ("sh", "bash", "shell")
GOALS = "goals: [say: One., say: Two., say: Three.]\n"


def targets(page):
    """Each relative link, with its file and its anchor."""
    for link in page.links:
        if not (parts := urlsplit(link)).scheme:
            path = (page.path.parent / unquote(parts.path)).resolve() if parts.path else page.path
            yield link, path, parts.fragment


def commands(script):
    """The arguments of each `steerableplex` command in a shell script."""
    for line in script.replace("\\\n", " ").splitlines():
        if "steerableplex " in line:
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            for position, word in enumerate(words):
                if word == "steerableplex":
                    yield list(takewhile(lambda each: each.strip("&|;<>()"), words[position + 1 :]))


def parse(arguments):
    app.parse_args(arguments, exit_on_error=False, print_error=False)


@pytest.mark.parametrize("page", [*PAGES, Page(ROOT / "CHANGELOG.md")], ids=str)
def test_links_lead_to_files_and_headings(page):
    pages = {each.path: each for each in (*PAGES, page)}
    broken = [
        link
        for link, path, anchor in targets(page)
        if not path.exists() or (anchor and path in pages and anchor not in pages[path].anchors)
    ]
    assert not broken


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for _, path, _ in targets(page) if path != page.path}
    assert [str(page) for page in PAGES if page.path not in linked | {ROOT / "README.md"}] == []


@each_page()
def test_named_source_paths_exist(page):
    words = [word for text in page.code_spans for word in text.split()]
    words += [word for block in page.blocks(*SHELLS) for word in block.text.split()]
    paths = [word.removeprefix("./") for word in words if re.fullmatch(r"[\w.-]+/[\w./-]*", word)]
    ours = [path for path in paths if path.partition("/")[0] in SOURCE_FOLDERS]
    assert [path for path in ours if not ((ROOT / path).exists() or (PACKAGE / path).exists())] == []


def test_pages_that_the_code_names_exist():
    sources = [ROOT / "docker-compose.yml", ROOT / "Dockerfile"]
    sources += [
        path for folder in ("src", "actor", "director", "server") for path in (ROOT / folder).rglob("*.py")
    ]
    named = {page for path in sources for page in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).is_file()] == []


@each_page()
def test_commands_parse(page):
    mistakes = []
    pasted = [(each, False) for block in page.blocks(*SHELLS) for each in commands(block.text)]
    mentioned = [(each, True) for text in page.code_spans for each in commands(text)]
    for arguments, may_be_partial in pasted + mentioned:
        try:
            parse(arguments)
        except CycloptsError as error:
            if not (may_be_partial and isinstance(error, MissingArgumentError)):
                mistakes.append(f"{shlex.join(arguments)}: {error}")
    assert not mistakes


def test_the_commands_of_the_ci_workflow_parse():
    jobs = yaml.safe_load((ROOT / "examples" / "ci" / "github-actions.yml").read_text())["jobs"]
    found = [each for job in jobs.values() for step in job["steps"] for each in commands(step.get("run", ""))]
    assert [arguments[0] for arguments in found] == ["download", "run"]
    for arguments in found:
        parse(arguments)


@each_page("yaml")
def test_scenarios_load(page, tmp_path):
    for block in page.blocks("yaml"):
        keys = {key for document in yaml.safe_load_all(block.text) for key in document}
        if keys & (Scenario.model_fields.keys() - {"name"}):
            path = tmp_path / f"line-{block.line}.yaml"
            path.write_text(block.text + GOALS * ("goals" not in keys), encoding="utf-8")
            assert load_scenarios([path], dict.fromkeys(variables_in(path), "http://127.0.0.1"))


@each_page("json", "toml")
def test_json_and_toml_parse(page):
    for block in page.blocks("json", "toml"):
        assert {"json": json, "toml": tomllib}[block.language].loads(block.text)


def test_a_block_that_names_one_of_our_files_quotes_it():
    blocks = [block for page in PAGES for block in page.blocks()]
    quotes = [block for block in blocks if (block.file_name or "").startswith("examples/")]
    assert quotes
    for block in quotes:
        assert block.text.partition("\n")[2] in (ROOT / block.file_name).read_text()


def test_the_reference_is_that_of_the_code():
    stale = [path.name for path, text in reference.pages().items() if path.read_text("utf-8") != text]
    assert not stale, "Run `make docs`."
