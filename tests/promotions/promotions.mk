PROMOTIONS ?= 100

.PHONY: test-promotions

test-promotions: all $(BUILD)/tests/promotions/promotions_test ## promote a lagging replica 100 times under load
	@BUILD='$(BUILD)' PROMOTIONS=$(PROMOTIONS) CK_TIMEOUT_MULTIPLIER=$(PROMOTIONS) \
	    $(BUILD)/tests/promotions/promotions_test
