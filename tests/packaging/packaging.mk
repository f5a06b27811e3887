CI_TARGETS += test-packaging

.PHONY: test-packaging test-image

test-packaging: deb $(RELEASED)/deb/made ## install the package, and a clone, in private folders (needs root or sudo)
	@scripts/install-deps packaging-test test
	@BUILD='$(BUILD)' VERSION='$(VERSION)' RELEASED='$(RELEASED)' \
	    tests/run $(wildcard tests/packaging/*_test.sh)

test-image: ## build the container image on a debootstrap base, and serve IDs from it (needs root)
	@scripts/install-deps database image
	@scripts/throwaway-db run tests/run tests/packaging/image.sh

# Release 1.0.0's package, by its own recipe, from the programs that are already built.
$(RELEASED)/deb/made: $(RELEASED)/leafd
	git archive $(RELEASED_COMMIT) scripts docs README.md CHANGELOG.md | tar -x -C $(RELEASED)
	env -i PATH="$$PATH" make --silent -C $(RELEASED) BUILD=. SUBMAKE=make deb
	@touch $@
