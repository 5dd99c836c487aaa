"""One scenario as a file has it: with variables, paths that start at the file, and lines to blame."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import yaml

from steerableplex.core.scenario.check import Check
from steerableplex.core.scenario.keys import is_unset, short_key
from steerableplex.core.scenario.matrix import MatrixError, variable_in, variants
from steerableplex.core.scenario.model import BACKGROUNDS, VOICE_FILE_SUFFIXES, Scenario
from steerableplex.core.scenario.variables import FromEnvironment, Variables, as_text, names_in
from steerableplex.core.scenario.yaml_file import Document, Mistake, YamlError
from steerableplex.core.validation import Location

_MOST_PROBLEMS = 20


class ScenarioDocument(Document):
    def __init__(self, path: Path, root: yaml.Node, folder: Path | None, variables: Variables | None) -> None:
        """Text from a client has neither a `folder` nor `variables`."""
        self._root, self._folder, self._is_clients = root, folder, variables is None
        self._variables = variables or Variables()
        self._missing: list[tuple[Location, str]] = []
        self._used: set[str] = set()
        self._secret: dict[Location, FromEnvironment] = {}
        self._file_problems: list[Mistake] = []
        super().__init__(path, root)

    @property
    def tags(self) -> list[str]:
        """Known even if the rest is wrong, or lacks a variable."""
        self._require_variables(under=("tags",))
        only_tags = {"name": "-", "goals": [], "tags": self.values.get("tags", [])}
        return self.read(Scenario, values=only_tags).tags

    @property
    def used_variables(self) -> set[str]:
        return self._used

    @property
    def varied_variables(self) -> dict[str, list[object]]:
        """The values that the matrix has for each variable. One that is given takes their place."""
        matrix, given = self.values.get("matrix"), self._variables.given
        varied = {
            name: values if isinstance(values, list) else [values]
            for key, values in (matrix.items() if isinstance(matrix, dict) else ())
            if (name := variable_in(key))
        }
        return {name: [as_text(given[name])] if name in given else values for name, values in varied.items()}

    def scenario(self) -> Scenario:
        """With its matrix, whose values are not checked yet."""
        self._require_variables()
        if self._file_problems:
            raise YamlError(self._file_problems[0])
        if "variant" in self.values:
            raise YamlError(self.problem(("variant",), 'unknown key "variant". Did you mean "matrix"?'))
        scenario = self.read(Scenario, values={"name": self._path.stem, **self.values})
        if not scenario.goals:
            raise YamlError(self.problem(("goals",), '"goals" is empty.'))
        if not self._secret:
            return scenario
        expect = [self._with_origin(index, check) for index, check in enumerate(scenario.expect)]
        written = {at: text.written for at, text in self._secret.items()}
        return scenario.model_copy(update={"expect": expect}).noting_environment(written)

    def variants(self) -> list[Scenario]:
        self._require_variables(under=("matrix",))
        self._require_showable()
        varied = {} if self._is_clients else self.varied_variables
        first = self._with({name: str(next(iter(values), "")) for name, values in varied.items()})
        if not varied:
            return self._variants(first)
        if unused := sorted(varied.keys() - self._used):
            key = f"${{{unused[0]}}}"
            raise YamlError(self.problem(("matrix", key), f"the scenario does not use {key}."))
        matrix = first.matrix | {f"${{{name}}}": values for name, values in varied.items()}
        # The name is the same for all of them, even if it holds one of their variables.
        common = self._again({name: name for name in varied}).values.get("name", self._path.stem)
        return self._variants(first.model_copy(update={"matrix": matrix, "name": common}))

    def _variants(self, scenario: Scenario) -> list[Scenario]:
        try:
            return variants(scenario, None if self._is_clients else self._with)
        except MatrixError as error:
            raise YamlError(self.problem(error.at, f"in the matrix, {error}")) from None

    def _with(self, given: Mapping[str, str]) -> Scenario:
        return (self._again(given) if given else self).scenario()

    def _again(self, given: Mapping[str, str]) -> "ScenarioDocument":
        variables = replace(self._variables, given={**self._variables.given, **given})
        return ScenarioDocument(self._path, self._root, self._folder, variables)

    def _with_origin(self, index: int, check: Check) -> Check:
        """Validation has made plain text of the address."""
        for at, text in self._secret.items() if check.secret_address else ():
            if at[:2] == ("expect", index) and text.strip() == check.secret_address:
                return check.with_address(FromEnvironment.of(text.strip(), text.written, text.values))
        return check

    def _require_variables(self, under: Location = ()) -> None:
        missing = [(at, name) for at, name in dict.fromkeys(self._missing) if at[: len(under)] == under]
        if missing:
            raise YamlError(*(self.problem(at, self._lacks(name)) for at, name in missing[:_MOST_PROBLEMS]))

    def _lacks(self, name: str) -> str:
        if self._is_clients:
            return f'a server fills in no variable. Put the value in place of ${{{name}}}, or write "$${{".'
        given = {each.lower(): each for each in self._variables.given}
        near = "".join(f" Did you mean {given[each]}?" for each in get_close_matches(name.lower(), given, 1))
        return f"${{{name}}} is not set. Give --var {name}=VALUE, or set it in the environment.{near}"

    def _require_showable(self) -> None:
        for at, text in self._secret.items():
            if at[0] == "matrix" and at[1:] and str(at[1]).startswith(("${", "parameters.")):
                name = names_in(text.written)[0]
                problem = f"results show a matrix's values, so ${{{name}}} cannot come from the environment."
                raise YamlError(self.problem(at, f"{problem} If it is no secret, give it with --var."))

    def _scalar(self, node: yaml.Node, at: Location) -> str:
        written = super()._scalar(node, at)
        try:
            text = self._variables.expand(written)
        except ValueError as error:
            raise YamlError(self.problem(at, str(error))) from None
        names = names_in(written)
        self._used.update(names)
        if missing := [name for name in names if name not in self._variables]:
            self._missing += [(at, name) for name in missing]
            return text
        if names and text.encode(errors="replace").decode() != text:
            raise YamlError(self.problem(at, f"the value of ${{{names[0]}}} is not UTF-8 text."))
        at = tuple(step for step in at if step != "<<")
        if isinstance(text, FromEnvironment):
            self._secret[at] = text
        return self._beside(text, at)

    def _beside(self, text: str, at: Location) -> str:
        """The whole path, if the value names a file."""
        key = ".".join(map(str, at))
        if at[:1] == ("matrix",) and at[1:]:
            key = str(at[1])
            if is_unset(key, text):
                return text
        is_voice = key == "voice" and text.lower().endswith(VOICE_FILE_SUFFIXES)
        is_noise = short_key(key) == "noise" and at != ("noise",) and text not in BACKGROUNDS
        is_sound = is_noise or (key.startswith("goals.") and key.endswith(".clip"))
        if self._folder and (is_voice or is_sound):
            beside = self._folder / text
            if beside.is_file():
                return str(beside.resolve())
            if is_sound:
                self._file_problems.append(
                    self.problem(at, f"no such file: {beside}. Paths start at the scenario.")
                )
        return text
