CI_TARGETS += test-clients

.PHONY: test-clients

test-clients: clients ## test the client libraries, as installed from their packages (ONLY=go CASE=test)
	@scripts/install-deps build clients-test
	@+$(SUBMAKE) --silent all $(BUILD)/fault-proxy
	@BUILD='$(BUILD)' VERSION='$(VERSION)' ONLY='$(ONLY)' CASE='$(CASE)' \
	    tests/run tests/conformance/clients_test.py
