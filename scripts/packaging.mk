# Installing and packaging. See docs/installing.md.

PREFIX     ?= /usr/local
BINDIR     ?= $(PREFIX)/bin
LIBDIR     ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR    ?= $(PREFIX)/share
UNITDIR    ?= $(PREFIX)/lib/systemd/system
SYSCONFDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/etc,$(PREFIX)/etc)

LDCONFIG       ?= ldconfig
DEB_MAINTAINER ?= leafd packager <root@localhost>

# The templates depend on the folders above, so they are filled in as they are installed.
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|g; s|@BINDIR@|$(BINDIR)|g; s|@LIBDIR@|$(LIBDIR)|g' \
              -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|g; s|@DATADIR@|$(DATADIR)|g' \
              -e 's|@SYSCONFDIR@|$(SYSCONFDIR)|g; s|@PRIVATE_LIBS@|$(PRIVATE_LIBS)|g'
# What libleaf.a needs, as shared libraries: libpq needs GSSAPI, of which Debian has no static one.
PRIVATE_LIBS = $(strip $(CORE_LIBS) -pthread)
install_text = $(FILL_IN) $(2) | install -D -m $(1) /dev/stdin '$(DESTDIR)$(strip $(3))'

CONFIG_FILE = $(DESTDIR)$(SYSCONFDIR)/leafd/leaf.properties
SQL_FILES   = $(filter-out sql/memory.sql sql/sqlite.sql,$(wildcard sql/*.sql))

.PHONY: install uninstall dist deb

install: all $(BUILD)/leafd.8 $(BUILD)/leafctl.8 $(BUILD)/service.properties ## install under PREFIX (/usr/local), within DESTDIR if given
	install -D -t '$(DESTDIR)$(BINDIR)' $(BUILD)/leafd $(BUILD)/leafctl
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libleaf.a $(BUILD)/libleaf.so.$(VERSION)
	ln -sf libleaf.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libleaf.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' core/leaf.h
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/leafd' conf/leaf.properties conf/alerts.yml docs/openapi.yaml
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/leafd/sql' $(SQL_FILES)
	@$(call install_text,755,scripts/packaging/leafctl-service.in,$(BINDIR)/leafctl-service)
	@$(call install_text,644,scripts/packaging/leaf.pc.in,$(LIBDIR)/pkgconfig/leaf.pc)
	@$(call install_text,644,scripts/packaging/leafd.service.in,$(UNITDIR)/leafd.service)
	@$(call install_text,644,$(BUILD)/leafd.8,$(DATADIR)/man/man8/leafd.8)
	@$(call install_text,644,$(BUILD)/leafctl.8,$(DATADIR)/man/man8/leafctl.8)
	echo '.so man8/leafctl.8' | install -m 644 /dev/stdin '$(DESTDIR)$(DATADIR)/man/man8/leafctl-service.8'
	[ -e '$(CONFIG_FILE)' ] || install -D -m 644 $(BUILD)/service.properties '$(CONFIG_FILE)'
	@[ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || $(LDCONFIG)

uninstall: $(BUILD)/service.properties ## remove what was installed, but never the IDs' store or edited settings
	rm -f $(foreach name,leafd leafctl leafctl-service, \
	          '$(DESTDIR)$(BINDIR)/$(name)' '$(DESTDIR)$(DATADIR)/man/man8/$(name).8') \
	      $(foreach name,libleaf.a libleaf.so $(SONAME) libleaf.so.$(VERSION) pkgconfig/leaf.pc, \
	          '$(DESTDIR)$(LIBDIR)/$(name)') \
	      $(foreach name,leaf.properties alerts.yml openapi.yaml $(SQL_FILES), \
	          '$(DESTDIR)$(DATADIR)/leafd/$(name)') \
	      '$(DESTDIR)$(INCLUDEDIR)/leaf.h' '$(DESTDIR)$(UNITDIR)/leafd.service'
	! cmp -s $< '$(CONFIG_FILE)' || rm '$(CONFIG_FILE)'
	@rmdir '$(DESTDIR)$(DATADIR)/leafd/sql' '$(DESTDIR)$(DATADIR)/leafd' \
	    '$(DESTDIR)$(SYSCONFDIR)/leafd' 2>/dev/null || true

dist: ## pack the last commit's source into build/leafd-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=leafd-$(VERSION)/ -o $(BUILD)/leafd-$(VERSION).tar.gz HEAD

deb: ## install what is missing, and build a Debian package in build/
	@scripts/install-deps build package
	@+$(SUBMAKE) --silent all
	rm -rf $(BUILD)/deb
	@+$(MAKE) --silent install DESTDIR=$(BUILD)/deb/root PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	scripts/packaging/debian/build $(BUILD)/deb '$(VERSION)' '$(DEB_MAINTAINER)' $(BUILD)

# The service's settings name its data folder, so that leafctl finds the same store through them.
$(BUILD)/service.properties: conf/leaf.properties
	@mkdir -p $(@D)
	sed 's|^#leaf.data_dir=.*|leaf.data_dir=/var/lib/leafd|' $< > $@

$(BUILD)/%.8: scripts/packaging/%.8.in $(BUILD)/% scripts/packaging/help-to-man.awk
	$(BUILD)/$* --help | awk -f scripts/packaging/help-to-man.awk - $< > $@
