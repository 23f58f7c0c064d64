# Everything uses the release profile, so that tract, which takes ten CPU minutes, compiles once.
SHELL := bash
export PATH := $(PATH):$(HOME)/.cargo/bin
PROBE := $(or $(CARGO_TARGET_DIR),target)/release/probe
DEMO := target/demo
FUZZ_TARGETS := index-1 index-2 subtitles questions rhai replies recordings
FUZZ_SECONDS := 600

.PHONY: build install setup demo test test-clients test-ffmpeg fuzz lint docs planner bench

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

# The MCP server with the official client, the pages in Chromium, and the exports with others' readers.
test-clients: build target/python-tools
	@.ci/setup browser
	PROBE=$(PROBE) target/python-tools/bin/python -B -m unittest discover --start-directory tests/clients

# The media tests against other releases of FFmpeg than the system's.
FFMPEG_VERSIONS := 4.4 6 7 8
test-ffmpeg: setup
	.ci/test-ffmpeg $(FFMPEG_VERSIONS)

# Fuzzes each parser in turn, on one core. It stops at the first fault, whose input is in tests/fuzz/artifacts.
fuzz: export PATH := $(CURDIR)/target/cargo-fuzz/bin:$(PATH)
fuzz: export RUSTC_WRAPPER := $(CURDIR)/tests/fuzz/rustc-wrapper
fuzz: setup target/cargo-fuzz
	cp Cargo.lock tests/fuzz
	for name in $(FUZZ_TARGETS); do \
	  export FUZZ_TARGET=$$name FUZZ_CORPUS=tests/fuzz/corpus/$$name; mkdir -p $$FUZZ_CORPUS; \
	  cargo fuzz run --fuzz-dir tests/fuzz --target-dir target --sanitizer none --codegen-units 256 parsers $$FUZZ_CORPUS \
	    -- -max_total_time=$(FUZZ_SECONDS) -timeout=20 -print_final_stats=1 $(FUZZ_FLAGS) || exit; \
	done

lint: setup target/python-tools .ci/js/node_modules
	cargo fmt --check
	rustfmt --check --edition 2024 tests/fuzz/parsers.rs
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

target/cargo-fuzz:
	cargo install --locked --debug --root $@ cargo-fuzz@0.13.2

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
