PATRONI_TESTS := $(BUILD)/tests/integration/cluster_test $(BUILD)/tests/patroni/patroni_test

.PHONY: test-patroni

test-patroni: ## fail over a PostgreSQL cluster of Patroni and etcd under load (CASE=test)
	@scripts/install-deps build database test patroni
	@+$(SUBMAKE) --silent all $(PATRONI_TESTS)
	@BUILD='$(BUILD)' CASE='$(CASE)' TEST_PATRONI=1 CK_TIMEOUT_MULTIPLIER=2 tests/run $(PATRONI_TESTS)
