# Release 1.0.0, built from git's history, to measure against and to upgrade from. Depend on
# $(RELEASED)/leafd: leafctl, libleaf.a, libleaf.so and core/leaf.h come with it.
RELEASED_COMMIT := 9da606c2234cbb8bc6092caa3d1268872f5fa097

# Every BUILD shares it, so nothing from the command line, such as SANITIZE, may reach its makefile.
$(RELEASED)/leafd: tests/release.mk
	@git cat-file -e $(RELEASED_COMMIT) || { echo "Release 1.0.0 is built from commit" \
	    "$(RELEASED_COMMIT), which this copy lacks. Use a git clone with its history; in a" \
	    "shallow one, run: git fetch --unshallow" >&2; false; }
	@scripts/install-deps released
	rm -rf $(@D) && mkdir -p $(@D)
	git archive $(RELEASED_COMMIT) Makefile conf core server sql | tar -x -C $(@D)
	env -i PATH="$$PATH" make --silent -C $(@D) -j$(shell nproc) BUILD=. all

$(patsubst %,$(BUILD)/tests/integration/%_test,fence reservation): | $(RELEASED)/leafd

# Its server, on this build's shared library.
$(BUILD)/tests/old-leafd: $(RELEASED)/leafd | $(BUILD)/libleaf.so
	@mkdir -p $(@D)
	$(LINK) -o $@ $$(find $(RELEASED)/obj/server -name '*.o' ! -path '*/ctl/*') -L$(BUILD) -lleaf \
	    $(call package_libs,$(SERVER_PACKAGES)) $(CORE_LIBS) -lunistring

$(BUILD)/tests/integration/upgrade_test: | $(BUILD)/tests/old-leafd
