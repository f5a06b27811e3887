# The integration tests' runs on PostgreSQL: Debian's, conda-forge's newest, and through PgBouncer.
# Under root the server runs as nobody, who cannot enter root's home.
POSTGRES_CACHE ?= $(if $(filter 0,$(shell id -u)),/var/cache/leafd,$(MYSQL_CACHE))
POSTGRES_18    := $(POSTGRES_CACHE)/postgres-18

postgres_programs = $(basename $(shell grep -lE 'DB_(KINDS|SERVERS)' tests/integration/*.c))
postgres_tests    = $(MAKE) --no-print-directory test CASE='$(or $(CASE),/postgres)' \
                    ONLY='$(or $(ONLY),$(postgres_programs))'

CI_TARGETS += test-postgres

.PHONY: test-postgres test-postgres-18 test-pgbouncer

test-postgres: ## run the integration tests on PostgreSQL
	@+$(postgres_tests)

test-postgres-18: export TEST_POSTGRES_BIN = $(POSTGRES_18)/bin
test-postgres-18: $(POSTGRES_18)/fetched ## the same, and PostgreSQL's own tests, on conda-forge's 18
	@+$(MAKE) --no-print-directory test ONLY=integration/postgres_ TEST_POSTGRES=
	@+$(postgres_tests) TEST_POSTGRES=

test-pgbouncer: ## the same through PgBouncer in transaction mode
	@+$(postgres_tests) TEST_POSTGRES= TEST_POSTGRES_POOLED=1

$(POSTGRES_18)/fetched:
	@command -v micromamba >/dev/null || { echo "PostgreSQL 18 comes from conda-forge, through" \
	    "micromamba, which is not in PATH. Install it, or test a server that you have with:" \
	    "TEST_POSTGRES_BIN=ITS-FOLDER make test-postgres" >&2; false; }
	micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge \
	    postgresql=18
	@touch $@
