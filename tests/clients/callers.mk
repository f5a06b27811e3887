# PHP and Java are large, so `make test` does not install them.
CI_TARGETS += test-callers

SPRING_JARS := $(patsubst %,/usr/share/java/%.jar,spring3-web spring3-core spring3-beans \
                 commons-logging jackson-core jackson-databind jackson-annotations)
SPRING_PATH := $(subst $() ,:,$(BUILD)/spring $(SPRING_JARS))

.PHONY: test-callers

test-callers: ## test with phpredis and Spring's RestTemplate
	@scripts/install-deps build database test callers
	@+$(SUBMAKE) --silent all $(BUILD)/tests/clients/callers_test $(BUILD)/spring/SpringCaller.class
	@BUILD='$(BUILD)' CASE='$(CASE)' CLASSPATH='$(SPRING_PATH)' \
	    scripts/throwaway-db run tests/run $(BUILD)/tests/clients/callers_test

$(BUILD)/spring/%.class: tests/clients/%.java
	javac -Xlint:all,-path -Werror -cp '$(SPRING_PATH)' -d $(@D) $<
