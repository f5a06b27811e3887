CI_TARGETS += test-packaging

.PHONY: test-packaging

test-packaging: deb $(RELEASED)/leafd ## install the package, and a clone, in private folders (needs root or sudo)
	@scripts/install-deps packaging-test test
	@BUILD='$(BUILD)' VERSION='$(VERSION)' RELEASED='$(RELEASED)' \
	    tests/run $(wildcard tests/packaging/*_test.sh)
