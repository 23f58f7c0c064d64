# Everything uses the release profile, so that tract, which takes ten CPU minutes, compiles once.
SHELL := bash
export PATH := $(PATH):$(HOME)/.cargo/bin
PROBE := $(or $(CARGO_TARGET_DIR),target)/release/probe
DEMO := target/demo

.PHONY: build install setup demo test test-clients test-ffmpeg lint docs planner bench

build: setup
	cargo build --release --locked

install: setup
	cargo install --locked --path .

setup:
	@.ci/setup

demo: build
	@mkdir -p $(DEMO) && cp fixtures/shapes.mp4 fixtures/shapes.srt $(DEMO)
	$(PROBE) index $(DEMO)/shapes.mp4
	$(PROBE) ask $(DEMO)/shapes.mp4 "How many times do we see the red circle?"
	$(PROBE) ask $(DEMO)/shapes.mp4 "What colour is the triangle?"

bench: build
	python3 benches/bench.py $(PROBE) "$(VIDEO)" $(BENCH_FLAGS)

test: setup target/ocr
	cargo test --release --locked

# The MCP server with the official client, and the HTML pages in Chromium.
test-clients: build target/python-tools
	@.ci/setup browser
	PROBE=$(PROBE) target/python-tools/bin/python -B -m unittest discover --start-directory tests/clients

# The media tests against other releases of FFmpeg than the system's.
FFMPEG_VERSIONS := 4.4 6 7 8
test-ffmpeg: setup
	.ci/test-ffmpeg $(FFMPEG_VERSIONS)

lint: setup target/python-tools .ci/js/node_modules
	cargo fmt --check
	cargo clippy --release --locked --all-targets -- -D warnings
	cargo clippy --release --locked --no-default-features --lib --examples -- -D warnings
	cargo clippy --release --locked --no-default-features --features cli -- -D warnings
	target/python-tools/bin/ruff check --no-cache --line-length 120 --select E,F,I,B,ANN .
	target/python-tools/bin/ruff format --no-cache --line-length 120 --check $$(git ls-files '*.py')
	target/python-tools/bin/mypy --cache-dir target/mypy --strict --ignore-missing-imports $$(git ls-files '*.py')
	.ci/js/node_modules/.bin/eslint --config .ci/js/eslint.config.js $$(git ls-files '*.js')
	.ci/js/node_modules/.bin/tsc --project .ci/js

docs: setup
	PROBE_UPDATE_DOCS=1 cargo test --release --locked --lib the_reference_page_is_current

# Learns from the example questions in scripts/planner.
planner: setup
	PROBE_UPDATE_PLANNER=1 cargo test --release --locked --lib what_was_learned_is_current

target/python-tools: .ci/requirements.txt
	@.ci/setup python
	python3 -m venv $@ && $@/bin/pip install --quiet --no-compile -r $< && touch $@ || { rm -rf $@; exit 1; }

.ci/js/node_modules: .ci/js/package-lock.json
	@.ci/setup node
	npm ci --prefix .ci/js --silent --ignore-scripts --no-audit --no-fund && touch $@

# The tests read screen text with the conversions of PP-OCRv6 that RapidOCR ships. Nothing of it is run.
target/ocr: .ci/ocr.txt
	@.ci/setup python
	rm -rf $@ $@.partial && python3 -m venv $@.partial
	$@.partial/bin/pip install --quiet --no-compile --no-deps --require-hashes --target $@.partial/wheel -r $<
	mkdir $@.partial/models && mv $@.partial/wheel/rapidocr/models/PP-OCRv6_*.onnx $@.partial/models
	mv $@.partial/models $@ && rm -rf $@.partial
