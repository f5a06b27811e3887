# The simulator: the real node and ledger, with tests/sim in place of the system, zones, folder and drivers.
SEED  ?= 1
SEEDS ?= 1000000

SIM_PRODUCT := $(filter-out core/ids/zone.c,$(wildcard $(patsubst %,core/%/*.c,base ids settings \
                 runtime store counters snowflake membership node))) \
               $(patsubst %,core/admin/%.c,carry counters insert_tags listing rules split split_checks \
                 store stores) core/folder/home.c core/system/fork_guard.c
SIM_OBJECTS := $(call objects,$(SIM_PRODUCT) \
                 $(filter-out %/main.c %_test.c,$(wildcard tests/sim/*.c)))
SIM_MAIN    := $(call objects,tests/sim/main.c)
SIM_TESTS   := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/sim/*_test.c))
SCENARIOS   := $(call objects,$(patsubst %,tests/sim/%_test.c,holds numbering scenarios splits tags)) \
               $(BUILD)/tests/support.a
SIM_LINKING  = -Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock \
               $(call package_libs,libpq libsodium nettle glib-2.0 check) -lm

# It has one thread, so ThreadSanitizer has nothing to find in it.
TESTS += $(if $(findstring thread,$(SANITIZE)),,$(SIM_TESTS))

.PHONY: soak mutations

$(BUILD)/sim: $(SIM_MAIN) $(SIM_OBJECTS)
$(SIM_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(SIM_OBJECTS) $(BUILD)/tests/support.a
$(BUILD)/sim $(SIM_TESTS):
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(SIM_LINKING)

soak: $(BUILD)/sim ## simulate a million schedules of faults (SEED=first SEEDS=count)
	$(BUILD)/sim $(SEED) $(SEEDS)

mutations: $(SIM_MAIN) $(SCENARIOS) $(SIM_OBJECTS) ## remove each safety rule in turn, and expect the simulator to fail
	@COMPILE='$(COMPILE)' LINK='$(LINK) -Wl,-S' LIBRARIES='$(SIM_LINKING)' BUILD='$(BUILD)' CASE='$(CASE)' \
	    OBJECTS='$(SIM_OBJECTS)' SIM_MAIN='$(SIM_MAIN)' SCENARIOS='$(SCENARIOS)' tests/sim/mutate
