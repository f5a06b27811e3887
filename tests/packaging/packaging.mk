CI_TARGETS += test-packaging

.PHONY: test-packaging test-image

test-packaging: deb $(RELEASED)/leafd ## install the package, and a clone, in private folders (needs root or sudo)
	@scripts/install-deps packaging-test test
	@BUILD='$(BUILD)' VERSION='$(VERSION)' RELEASED='$(RELEASED)' \
	    tests/run $(wildcard tests/packaging/*_test.sh)

test-image: ## build the container image on a debootstrap base, and serve IDs from it (needs root)
	@scripts/install-deps database image
	@scripts/throwaway-db run tests/run tests/packaging/image.sh
