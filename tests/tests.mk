# ONLY picks programs and CASE picks their tests, each by a part of the name. See docs/testing.md.
ONLY ?=
CASE ?=
# The rest of the runs on PostgreSQL are left to `make test-postgres`.
OMIT ?= $(if $(CASE),,/postgres)

TEST_PACKAGES := check libcurl
TEST_CFLAGS    = $(eval TEST_CFLAGS := $(call package_cflags,$(TEST_PACKAGES)))$(TEST_CFLAGS)

# Those that wait the longest come first.
SLOW_SOURCES := $(patsubst %,tests/integration/%_test.c,resume cluster store_cuts connections restore \
                  lossless store_loss split_faults tag_lifetimes store_limits worker_faults)
TEST_SOURCES := $(SLOW_SOURCES) $(filter-out $(SLOW_SOURCES),$(sort $(wildcard \
                  tests/integration/*_test.c tests/unit/*_test.c)))
TEST_SCRIPTS := $(sort $(wildcard $(addprefix tests/integration/*_test.,sh py js mjs)))
# Other makefiles may add to this. What make can build, it builds.
TESTS        += $(TEST_SCRIPTS) $(TEST_SOURCES:%.c=$(BUILD)/%)

CHOSEN_TESTS = $(if $(ONLY),$(foreach test,$(TESTS),$(if $(strip \
                 $(foreach part,$(ONLY),$(findstring $(part),$(test)))),$(test))),$(TESTS))
UNIT_ONLY    = $(if $(filter-out $(BUILD)/tests/unit/%,$(CHOSEN_TESTS)),,yes)
SUBMAKE      = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

ASAN = BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O1 -g'
TSAN = BUILD=$(BUILD)/tsan SANITIZE=thread CFLAGS='-O1 -g'

.PHONY: test test-asan test-tsan test-programs asan-programs test-run ci-targets

test: ## install what is missing, build, and run the tests (ONLY=program CASE=test)
	@scripts/install-deps build database test
	@+$(SUBMAKE) --silent test-programs
	@+$(MAKE) --no-print-directory test-run

test-asan: ## the same under AddressSanitizer and UndefinedBehaviorSanitizer
	@+$(MAKE) --no-print-directory test $(ASAN)

test-tsan: ## the same under ThreadSanitizer
	@+$(MAKE) --no-print-directory test $(TSAN)

test-programs:
	@+$(MAKE) --no-print-directory $(CHOSEN_TESTS) $(if $(UNIT_ONLY),,all $(BUILD)/fault-proxy)

asan-programs:
	@+$(MAKE) test-programs $(ASAN)

# Other makefiles add to CI_TARGETS what CI should run besides the tests and the linters.
ci-targets:
	@+$(if $(CI_TARGETS),$(MAKE) --no-print-directory --keep-going $(CI_TARGETS))

test-run:
	@BUILD='$(BUILD)' SANITIZE='$(SANITIZE)' CASE='$(CASE)' OMIT='$(OMIT)' \
	    TSAN_OPTIONS="suppressions='$(CURDIR)/tests/support/tsan.supp' atexit_sleep_ms=0" \
	    scripts/throwaway-db run tests/run $(CHOSEN_TESTS)

PROXY_MAIN      := $(BUILD)/obj/tests/support/proxy_main.o
SUPPORT_OBJECTS := $(filter-out $(PROXY_MAIN),$(call objects,$(wildcard tests/support/*.c)))

$(BUILD)/obj/tests/%.o: SOURCE_FLAGS += $(TEST_CFLAGS)

# Archives, so that each test links only what it calls. Unlike libleaf.a, this one hides no name.
$(BUILD)/tests/product.a: $(filter-out %/main.o,$(CORE_OBJECTS) $(SERVER_OBJECTS) $(CTL_OBJECTS))
$(BUILD)/tests/support.a: $(SUPPORT_OBJECTS)
$(BUILD)/tests/product.a $(BUILD)/tests/support.a:
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(BUILD)/tests/support.a $(BUILD)/tests/product.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
	    $(call package_libs,$(TEST_PACKAGES) $(SERVER_PACKAGES)) $(CORE_LIBS) -lm

$(BUILD)/fault-proxy: $(PROXY_MAIN) $(BUILD)/obj/tests/support/proxy.o
	$(LINK) -o $@ $^
