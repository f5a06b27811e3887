# ONLY names sections, DURATION is the seconds of one run, and REPEAT the runs behind each median.
DURATION ?=
REPEAT   ?=

BENCH = python3 -B tests/bench/main.py --build $(BUILD) --released $(RELEASED)

.PHONY: bench bench-matrix bench-endurance bench-docs bench-programs lint-bench

bench: ## measure the speed targets beside their baselines (ONLY='http redis')
bench-matrix: ## measure every mode, front end and batch size, and the awkward loads
bench-endurance: ## watch memory and descriptors through ten minutes of mixed load
bench bench-matrix bench-endurance:
	@scripts/install-deps build database bench
	@+$(SUBMAKE) --silent all $(BUILD)/fault-proxy bench-programs $(BUILD)/bench/released-library \
	    $(BUILD)/bench/Caller.class $(BUILD)/bench/go-caller
	@$(BENCH) $(if $(DURATION),--duration $(DURATION)) $(if $(REPEAT),--repeat $(REPEAT)) \
	    $(or $(ONLY),$@)

bench-docs: ## put the latest figures for the targets into docs/performance.md
	@$(BENCH) --publish docs/performance.md

CI_TARGETS += bench-programs
bench-programs: $(BUILD)/bench/library

$(BUILD)/bench/library: $(call objects,tests/bench/library.c) $(BUILD)/libleaf.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(CORE_LIBS) $(call package_libs,uuid)

# The same program on the release's header and library.
$(BUILD)/bench/released-library: SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I$(RELEASED)/core
$(BUILD)/bench/released-library: tests/bench/library.c $(RELEASED)/leafd
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@.o $<
	$(LINK) -o $@ $@.o $(RELEASED)/libleaf.a $(CORE_LIBS) -lunistring $(call package_libs,uuid)

$(BUILD)/bench/Caller.class: tests/bench/callers/Caller.java $(BUILD)/clients/leafd-client.jar
	javac -Xlint:all -cp $(lastword $^) -d $(@D) $<

$(BUILD)/bench/go-caller: tests/bench/callers/go/caller.go $(wildcard clients/go/*)
	cd $(<D) && go build -buildvcs=false -o '$(abspath $@)'

# Neither includes Check or libcurl, which need not be installed.
$(BUILD)/obj/tests/bench/%.o $(BUILD)/obj/tests/support/proxy%o: TEST_CFLAGS :=

lint-python: lint-bench
lint-bench:
	@MYPYPATH=clients/python mypy --strict --cache-dir=$(BUILD)/mypy-bench tests/bench
