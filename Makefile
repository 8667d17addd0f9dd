# Tools live outside the checkout, because the client copies all of it when it installs the plugin.
PYTHON ?= python3
export CACHEHOOKS_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cachehooks-dev

KEY := $(shell $(PYTHON) -c 'import sys; print(sys.implementation.cache_tag)')-$(firstword $(shell cat hooks/requirements.txt requirements-dev.txt | cksum))
VENV := $(CACHEHOOKS_TOOLS)/$(KEY)
RUN := $(VENV)/bin/python
CLIENTS := $(foreach version,2.1.358 2.1.357 2.1.330 2.1.266,$(CACHEHOOKS_TOOLS)/client-$(version)/ready)

WINDOWS_PYTHON ?= 3.11
# Those that lean on the system. A process is slow to start under Wine, so the rest run only when ARGS names them.
WINDOWS_TESTS := tests/windows tests/hooks/test_faults.py tests/hooks/test_idle.py tests/hooks/test_prompt.py \
  tests/hooks/test_stop.py tests/hooks/test_bridge.py tests/ledger/test_index.py tests/test_apply.py \
  tests/test_fingerprints.py tests/test_release.py tests/test_settings.py tests/test_statusline.py
WINE := $(CACHEHOOKS_TOOLS)/wine-$(WINDOWS_PYTHON)-$(firstword $(shell cat requirements-dev.txt scripts/wine.sh | cksum))

.PHONY: demo test windows lint bench prices pins picture

demo: $(VENV)/libraries
	@$(RUN) -m cachehooks demo

test: $(VENV)/development $(CLIENTS) $(CACHEHOOKS_TOOLS)/axe/ready
	$(RUN) -m pytest -n 3 $(ARGS)

windows: $(WINE)/ready
	scripts/wine.sh $(WINE) pytest -n 2 -o testpaths='$(WINDOWS_TESTS)' $(ARGS)

lint: $(VENV)/development
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	for platform in linux darwin win32; do $(RUN) -m mypy --platform $$platform || exit 1; done
	$(VENV)/bin/lint-imports --no-cache

bench: $(VENV)/development $(CLIENTS) $(CACHEHOOKS_TOOLS)/peers/ready
	$(RUN) -m benchmarks.run $(ARGS)

prices: $(VENV)/development
	$(RUN) -m scripts.update_prices

picture: $(VENV)/development $(CLIENTS)
	$(RUN) -m tests.e2e.picture
	$(RUN) -m tests.page.picture

pins: $(VENV)/development
	$(RUN) -m pip install -q uv
	$(VENV)/bin/uv pip compile -qU --universal --python-version 3.9 --no-header --no-annotate pyproject.toml --generate-hashes -o hooks/requirements.txt
	$(VENV)/bin/uv pip compile -qU --universal --python-version 3.9 --no-header --no-annotate pyproject.toml --group test --group lint -c hooks/requirements.txt -o requirements-dev.txt

$(VENV)/libraries:
	$(PYTHON) -m venv $(VENV)
	$(RUN) -m pip install -q --disable-pip-version-check -r hooks/requirements.txt
	touch $@

# The tests install the plugin from these wheels, with no network.
$(VENV)/development: $(VENV)/libraries
	$(RUN) -m pip install -q --disable-pip-version-check -r requirements-dev.txt
	$(RUN) -m pip download -q --only-binary=:all: -d $(VENV)/wheels -r hooks/requirements.txt
	$(RUN) -m pip download -q --only-binary=:all: -d $(VENV)/wheels hatchling
	touch $@

$(WINE)/ready: | $(VENV)/libraries
	scripts/wine.sh $(@D) install $(WINDOWS_PYTHON) $(RUN)
	touch $@

$(CACHEHOOKS_TOOLS)/client-%/ready:
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) @anthropic-ai/claude-code@$*
	touch $@

$(CACHEHOOKS_TOOLS)/axe/ready:
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D) axe-core@4.10.3
	touch $@

$(CACHEHOOKS_TOOLS)/peers/ready:
	npm install --silent --no-audit --no-fund --prefix $(@D) ccusage@20.0.24
	$(PYTHON) -m venv $(@D)/python
	$(@D)/python/bin/pip install -q kvleak==0.12.0 claude-cache-audit==0.1.0 cachemiss==0.2.0
	touch $@
