# Each target does its own set-up: see docs/development.md.

R := dev/with-r
PYTHON_ENV := build/python
LIBRARY := $(CURDIR)/build/library
INSTALLED := R_LIBS="$(LIBRARY):$$R_LIBS" $(R)

.PHONY: demo test differential install document format lint check dist site bench simulate fixtures clean

demo: install
	$(INSTALLED) Rscript dev/demo.R

test:
	$(R) cargo test --locked --quiet
	PFI_REQUIRE_ALL=true $(R) Rscript -e 'testthat::test_local(reporter = "summary")'

differential:
	PFI_REQUIRE_ALL=true PFI_DIFFERENTIAL_SEEDS=$(or $(SEEDS),400) $(R) Rscript -e \
		'testthat::test_local(filter = "differential", reporter = "summary")'

# DEBUG keeps cargo's intermediate files; the build is optimised either way.
install:
	mkdir -p "$(LIBRARY)"
	DEBUG=true $(R) R CMD INSTALL --no-docs --library="$(LIBRARY)" .

document:
	$(R) Rscript -e 'pkgbuild::compile_dll(force = TRUE, quiet = TRUE); roxygen2::roxygenise()'

format: $(PYTHON_ENV)/lint
	cargo fmt
	cargo fmt --manifest-path src/rust/Cargo.toml
	$(R) air format .
	$(PYTHON_ENV)/bin/ruff format dev bench

lint: $(PYTHON_ENV)/lint
	cargo fmt --check
	cargo fmt --check --manifest-path src/rust/Cargo.toml
	cargo clippy --locked --quiet --all-targets -- -D warnings
	$(R) cargo clippy --locked --quiet --all-targets --manifest-path src/rust/Cargo.toml -- -D warnings
	$(R) air format --check .
	$(R) Rscript dev/lint.R
	$(R) Rscript dev/layers.R
	$(PYTHON_ENV)/bin/ruff check dev bench
	$(PYTHON_ENV)/bin/ruff format --check dev bench
	$(PYTHON_ENV)/bin/mypy --config-file dev/mypy.ini dev bench

dist:
	$(R) Rscript dev/dist.R

check: dist
	$(R) Rscript dev/check.R

site: install
	$(INSTALLED) Rscript -e \
		'pkgdown::build_site(install = FALSE, preview = FALSE, override = list(destination = "build/site"))'

bench: install $(PYTHON_ENV)/peers
	PFI_PYTHON=$(PYTHON_ENV)/bin/python $(INSTALLED) Rscript bench/run.R $(SUITES)

simulate: install
	$(INSTALLED) Rscript bench/simulate.R $(SUITES)

fixtures: $(PYTHON_ENV)/peers
	$(PYTHON_ENV)/bin/python dev/reference.py

$(PYTHON_ENV)/%: dev/requirements-%.txt
	python3 -m venv $(PYTHON_ENV)
	$(PYTHON_ENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

clean:
	rm -rf build dist target src/rust/target src/*.o src/*.so
