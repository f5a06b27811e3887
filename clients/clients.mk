# The client libraries' packages. See docs/clients.md.

CLIENTS   := $(BUILD)/clients
GO_MODULE := $(shell sed -n 's/^module //p' clients/go/go.mod)

CLIENT_MANIFESTS := clients/java/pom.xml clients/python/pyproject.toml clients/node/package.json

CLIENT_JAR   := $(CLIENTS)/leafd-client.jar
CLIENT_WHEEL := $(CLIENTS)/leafd_client-$(VERSION)-py3-none-any.whl
CLIENT_NPM   := $(CLIENTS)/leafd-client-$(VERSION).tgz
CLIENT_GO    := $(CLIENTS)/go/$(GO_MODULE)/@v/v$(VERSION).zip

# Each is built in a folder of its own, so that no tool litters the checkout.
STAGE       = $(BUILD)/obj/clients/$(subst .,,$(suffix $@))
fresh_stage = rm -rf $(STAGE) $@ && mkdir -p $(STAGE) $(@D)

.PHONY: clients

clients: ## build the Java, Go, Python and Node clients' packages in build/clients
	@! grep -LF '$(VERSION)' $(CLIENT_MANIFESTS) | sed 's/$$/: set the version to $(VERSION)/' | grep .
	@scripts/install-deps clients
	@+$(SUBMAKE) --silent $(CLIENT_JAR) $(CLIENT_WHEEL) $(CLIENT_NPM) $(CLIENT_GO)

$(CLIENT_JAR): $(wildcard clients/java/src/main/java/leafd/*.java) clients/java/pom.xml
	$(fresh_stage)
	javac --release 11 -Xlint:all -Xdoclint:all,-missing $(if $(WERROR),-Werror) -d $(STAGE)/classes \
	    $(filter %.java,$^)
	echo 'Automatic-Module-Name: leafd' > $(STAGE)/manifest
	cp clients/java/pom.xml $(@:.jar=.pom)
	jar --create --file $@ --manifest $(STAGE)/manifest -C $(STAGE)/classes .

$(CLIENT_WHEEL): $(wildcard clients/python/leafd/*.py) clients/python/pyproject.toml
	$(fresh_stage)
	cp -r clients/python/. $(STAGE)
	/usr/bin/python3 -m pip wheel --quiet --no-index --no-build-isolation --wheel-dir $(@D) $(STAGE)

$(CLIENT_NPM): $(wildcard clients/node/*)
	@mkdir -p $(@D)
	npm pack --silent --pack-destination $(@D) ./clients/node > /dev/null

# The layout of a module proxy, so that GOPROXY can name the folder.
$(CLIENT_GO): $(wildcard clients/go/*)
	$(fresh_stage)
	install -D -m 644 -t $(STAGE)/$(GO_MODULE)@v$(VERSION) $^
	cp clients/go/go.mod $(@:.zip=.mod)
	echo '{"Version":"v$(VERSION)"}' > $(@:.zip=.info)
	echo v$(VERSION) > $(@D)/list
	cd $(STAGE) && zip --quiet --recurse-paths --no-dir-entries '$(abspath $@)' .
