# The tests on Oracle's servers and client library, which Debian lacks and conda-forge builds.
MYSQL_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/leafd

mysql_packages_5 := mysql=5.7
mysql_packages_8 := mysql-server=8.4 mysql-devel=8.4
mysql_packages_9 := mysql-server=9 mysql-devel=9
mysql_programs   := $(filter-out tests/integration/postgres_%, \
                      $(basename $(wildcard tests/integration/*_test.*)))
# The oldest is 5.7.20, whose TLS is too old for today's clients, and whose groups are set up in
# another way.
mysql_programs_5 := $(filter-out %/mysql_tls_test %/cluster_test,$(mysql_programs))
mysql_tests       = $(MAKE) --no-print-directory test TEST_DB= OMIT='/embedded /postgres' \
                    ONLY='$(or $(ONLY),$(mysql_programs_$(1)),$(mysql_programs))' \
                    TEST_DB_BIN=$(MYSQL_CACHE)/mysql-$(1)/bin

.PHONY: test-mysql test-mysql-5 test-mysql-8 test-mysql-9 test-oracle-client

test-mysql: ## run the integration tests on MySQL 5.7, 8 and 9, and with Oracle's client library
	@+$(MAKE) --no-print-directory --keep-going -j1 test-mysql-5 test-mysql-8 test-mysql-9 \
	    test-oracle-client

test-mysql-5 test-mysql-8 test-mysql-9: test-mysql-%: $(MYSQL_CACHE)/mysql-%/fetched
	@+$(call mysql_tests,$*)

# Only mysqlclient is taken from there. It needs the OpenSSL beside it, which libcurl must then use
# too: an RPATH reaches that far, and a RUNPATH does not. The library of MySQL 9 lacks
# the login method of MariaDB, which the cluster tests use.
test-oracle-client: $(MYSQL_CACHE)/mysql-8/fetched $(MYSQL_CACHE)/mysql-9/fetched
	@mkdir -p $(BUILD)/oracle/pkgconfig
	@cp $(<D)/lib/pkgconfig/mysqlclient.pc $(BUILD)/oracle/pkgconfig
	@+PKG_CONFIG_PATH=$(abspath $(BUILD))/oracle/pkgconfig $(call mysql_tests,9) \
	    BUILD=$(BUILD)/oracle WERROR=1 LDFLAGS=-Wl,--disable-new-dtags,-rpath,$(<D)/lib

$(MYSQL_CACHE)/mysql-%/fetched:
	@command -v micromamba >/dev/null || { echo "MySQL comes from conda-forge, through" \
	    "micromamba, which is not in PATH. Install it, or test a mysqld that you have with:" \
	    "TEST_DB_BIN=ITS-FOLDER make test" >&2; false; }
	micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge \
	    $(mysql_packages_$*)
	@touch $@
