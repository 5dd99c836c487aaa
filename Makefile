PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --editable

.PHONY: demo test test-long lint docs install install-dev constraints

demo: install
	$(BIN)/steerableplex demo

test: lint .tools/pipecat/.installed .tools/vendors/.installed .tools/kokoro-voices/af_heart.bin
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-long: install-dev .tools/pipecat/.installed .tools/kokoro-voices/af_heart.bin
	$(BIN)/pytest --numprocesses 2 -m long

lint: install-dev .tools/biome/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.tools/biome/node_modules/.bin/biome ci --error-on-warnings

docs: install
	$(BIN)/python scripts/reference.py
	$(BIN)/steerableplex schema > src/steerableplex/scenario.schema.json

install: $(BIN)/uv
	$(INSTALL) .

install-dev: $(BIN)/uv
	$(INSTALL) '.[train,parakeet,bench,ray,webrtc,livekit,dev]'

constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

.tools/biome/.installed:
	@command -v npm >/dev/null || { echo "The client's linter needs npm, which comes with Node.js."; exit 1; }
	npm install --silent --prefix $(@D) --no-save --no-package-lock --no-audit --no-fund @biomejs/biome@2.6.12
	touch $@

# Not every mirror of the hub has Kokoro's voice files. Its author's npm package has the same ones.
.tools/kokoro-voices/af_heart.bin:
	mkdir -p $(@D)
	cd $(@D) && npm pack --silent kokoro-js@1.2.1 && tar xzmf *.tgz --strip-components 2 package/voices && rm *.tgz

# Pipecat and the vendors' SDKs are peers in the tests. They pin versions that ours conflict with, so they live apart.
.tools/%/.installed: tests/peers/%-requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0
