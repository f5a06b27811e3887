tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(foreach pattern,$(1),'$(pattern)')))

C_FILES      = $(call tracked,*.c *.h)
PYTHON_FILES = $(call tracked,*.py)
SCRIPT_FILES = $(call tracked,*.js *.mjs)
SHELL_FILES  = $(shell git grep --untracked -lE '^\#!.*\b(ba)?sh$$' -- ':!*.md' ':!*.c')

.PHONY: lint lint-format lint-includes lint-c lint-shell lint-python lint-javascript lint-java \
        lint-go format

lint: ## run every formatter check and linter
	@scripts/install-deps build test lint
	@+$(SUBMAKE) --keep-going lint-format lint-includes lint-shell lint-python lint-javascript \
	    lint-java lint-go lint-c

format: ## format the C files
	clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-includes:
	@tests/lint/include-circles $(filter core/% server/%,$(C_FILES))

lint-c:
	@+$(MAKE) --silent $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-python:
	@$(if $(PYTHON_FILES),flake8 --max-line-length=100 $(PYTHON_FILES))
	@$(if $(filter-out tests/%,$(PYTHON_FILES)),mypy --strict --cache-dir=$(BUILD)/mypy \
	    $(filter-out tests/%,$(PYTHON_FILES)))

# The status page runs in a browser, and its types are JSDoc comments.
lint-javascript: tests/lint/node_modules/.package-lock.json
	@tests/lint/node_modules/.bin/eslint --config tests/lint/eslint.config.mjs $(SCRIPT_FILES)
	@$(if $(filter server/%,$(SCRIPT_FILES)),tests/lint/node_modules/.bin/tsc --noEmit --strict \
	    --allowJs --checkJs --skipLibCheck --target es2022 $(filter server/%,$(SCRIPT_FILES)))
	@tests/lint/node_modules/.bin/tsc --noEmit --strict --allowJs --checkJs --skipLibCheck --module node16 \
	    --typeRoots tests/lint/node_modules/@types --types node $(filter clients/%,$(SCRIPT_FILES))

lint-java:
	@checkstyle -c tests/lint/checkstyle.xml $(call tracked,*.java)

lint-go:
	@! gofmt -d $(call tracked,*.go) | grep .
	@for module in $(dir $(call tracked,*go.mod)); do \
	    (cd $$module && go vet ./... && go-staticcheck ./...) || exit; done

tests/lint/node_modules/.package-lock.json: tests/lint/package-lock.json
	@cd tests/lint && npm ci --loglevel=error --ignore-scripts --no-audit --no-fund

$(BUILD)/tidy/%.ok: % .clang-tidy $(wildcard core/*.h core/*/*.h core/*/*/*.h server/*.h server/*/*.h tests/*/*.h) | $(EMBEDDED)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(TEST_CFLAGS) > $@ 2>&1 || { cat $@; false; }
