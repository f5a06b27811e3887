# `make help` lists the targets. Everything that is built goes under $(BUILD).

BUILD    ?= build
CFLAGS   ?= -O2 -g
# WERROR=1 makes warnings errors. SANITIZE=address,undefined or SANITIZE=thread wants its own BUILD.
WERROR   ?=
SANITIZE ?=

# Where tests/release.mk builds release 1.0.0.
RELEASED := build/released

VERSION := $(shell sed -n 's/^.define LEAF_VERSION "\(.*\)"/\1/p' core/leaf.h)
SONAME  := libleaf.so.$(firstword $(subst ., ,$(VERSION)))

# Outside Debian, MariaDB's library often goes by its own name alone.
MYSQL_PACKAGE  ?= $(shell pkg-config --exists mysqlclient && echo mysqlclient || echo libmariadb)
CORE_PACKAGES   = $(MYSQL_PACKAGE) libpq sqlite3 libsodium nettle glib-2.0
SERVER_PACKAGES := libmicrohttpd gnutls libuv jansson
CTL_PACKAGES    := gnutls jansson

# Asked of pkg-config when first needed, so that `make run` can install the packages before that.
package_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
package_libs   = $(shell pkg-config --libs $(1))
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
                   $(call package_cflags,$(CORE_PACKAGES) $(SERVER_PACKAGES)))$(PACKAGE_CFLAGS)
CORE_LIBS      = $(call package_libs,$(CORE_PACKAGES))

WARNINGS  := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
             -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
HARDENING := -fstack-protector-strong -fstack-clash-protection \
             $(if $(SANITIZE),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
CHECKING  := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
             -fno-omit-frame-pointer)

SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -Icore -iquote . -iquote $(BUILD)/embedded $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(CHECKING) -pthread -fPIC \
          -fno-semantic-interposition -fno-plt $(CFLAGS) -MMD -MP
LINK    = $(CC) $(CHECKING) -pthread $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

CORE_OBJECTS   := $(call objects,$(call sources,core))
BASE_OBJECTS   := $(call objects,$(call sources,core/base))
CTL_OBJECTS    := $(call objects,$(call sources,server/ctl))
SHARED_OBJECTS := $(call objects,$(call sources,server/common server/auth))
SERVER_OBJECTS := $(filter-out $(CTL_OBJECTS),$(call objects,$(call sources,server)))
EMBEDDED       := $(patsubst %,$(BUILD)/embedded/%.inc,$(wildcard sql/*.sql \
                    server/web/*.html server/web/*.css server/web/*.js)) \
                  $(patsubst %,$(BUILD)/embedded/%.h,$(wildcard core/store/*.sql core/store/*/*.sql))

.PHONY: all run deps clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/leafd $(BUILD)/leafctl $(BUILD)/libleaf.a $(BUILD)/libleaf.so ## build the programs and the library

run: deps ## install what is missing, build, and serve the tag leaf-segment-test
	@$(MAKE) --no-print-directory -j$(shell nproc) all
	$(BUILD)/leafctl tag add leaf-segment-test --if-missing
	exec $(BUILD)/leafd

deps: ## install the Debian packages that the build needs
	@scripts/install-deps build

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 20

$(BUILD)/leafd: $(SERVER_OBJECTS) $(BUILD)/libleaf.a $(BUILD)/obj/base.a
	$(LINK) -pie -o $@ $^ $(call package_libs,$(SERVER_PACKAGES)) $(CORE_LIBS)

$(BUILD)/leafctl: $(CTL_OBJECTS) $(SHARED_OBJECTS) $(BUILD)/libleaf.a $(BUILD)/obj/base.a
	$(LINK) -pie -o $@ $^ $(call package_libs,$(CTL_PACKAGES)) $(CORE_LIBS)

# One object in which only leaf_ names are global, so that no inner name meets a program's own.
# That takes machine code, whatever a packager's flags say.
$(CORE_OBJECTS): override CFLAGS += -fno-lto
$(BUILD)/obj/libleaf.o: $(CORE_OBJECTS)
	$(LD) -r -o $@ $^
	objcopy --wildcard --keep-global-symbol='leaf_*' $@

$(BUILD)/libleaf.a: $(BUILD)/obj/libleaf.o
	$(AR) rcs $@ $<

# The library hides its copy of core/base, so the programs link their own.
$(BUILD)/obj/base.a: $(BASE_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libleaf.so: $(BUILD)/obj/libleaf.o
	$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete -o $@.$(VERSION) $< $(CORE_LIBS)
	ln -sf libleaf.so.$(VERSION) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/obj/%.o: %.c | $(EMBEDDED)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# A file's bytes and a terminator, for `#include "sql/mysql.sql.inc"` inside an array's braces.
$(BUILD)/embedded/%.inc: %
	@mkdir -p $(@D)
	@{ od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g'; echo 0; } > $@

$(BUILD)/embedded/%.sql.h: %.sql scripts/statements.awk
	@mkdir -p $(@D)
	@awk -f scripts/statements.awk $< > $@

include $(sort $(wildcard tests/*.mk tests/*/*.mk scripts/*.mk clients/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
