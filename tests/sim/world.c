#include "tests/sim/world.h"

#include "tests/sim/dice.h"
#include "tests/sim/fiber.h"
#include "tests/sim/report.h"

#include <string.h>

#define LEAF_EPOCH_MS INT64_C(1288834974657)

struct world world;
const char *const tag_names[TAGS_MAX] = {"order", "user", "voucher", "waybill"};

/* Bits of time, datacenter, worker and sequence; epoch; tick; lease_from. */
static const struct layout layouts[] = {
    {41, 0, 10, 12, LEAF_EPOCH_MS, 1, 1024 - LEASES_MAX},
    {28, 0, 22, 13, START_MS - 86400000, 1000, (1 << 22) - 8},
    /* Workers are contended and sequences run out. */
    {41, 0, 3, 2, LEAF_EPOCH_MS, 1, 4},
    {41, 0, 3, 2, LEAF_EPOCH_MS, 1, 6},
    {39, 1, 3, 3, LEAF_EPOCH_MS, 10, 5},
    {32, 0, 3, 5, LEAF_EPOCH_MS, 250, 4},
    /* The time bits run out, next to 2^63. */
    {24, 33, 3, 3, START_MS + 10000 - (1 << 24), 1, 4},
    /* The epoch arrives, next to 0. */
    {32, 0, 3, 1, START_MS + 2000, 100, 4},
};

void world_make_plain(void)
{
    world = (struct world){
        .config = {.db.named = true,
                   .timeout_ms = 3000,
                   .parked_max = 10000,
                   .segment = {.enabled = true, .reserve_for_ms = 600000, .step_max = INT64_MAX},
                   .snowflake = {.enabled = true,
                                 .layout = layouts[0],
                                 .borrow_ms = 1000,
                                 .reserve_max_ms = 3600000}},
        .hosts = 1,
        .tags = 1,
        .latency_us = 500,
    };
}

static void choose_settings(struct config *config)
{
    config->timeout_ms = PICK(250, 1000, 3000, 3000);
    config->parked_max = PICK(12, 10000, 10000);
    config->segment.reserve_for_ms = PICK(100, 1000, 600000);
    config->segment.step_max = PICK(5, INT64_MAX, INT64_MAX);
    config->snowflake.layout = layouts[dice_below(COUNT_OF(layouts))];
    config->snowflake.datacenter = (INT64_C(1) << config->snowflake.layout.datacenter_bits) - 1;
    config->snowflake.borrow_ms = PICK(0, 300, 1000, 1000);
    config->snowflake.reserve_max_ms = PICK(1000, 3000, 3600000);
}

void world_make_random(void)
{
    world_make_plain();
    choose_settings(&world.config);
    world.hosts = (int)PICK(2, 2, 3, 3, HOSTS_MAX);
    world.tags = (int)PICK(1, FIRST_SOLD_TAG);
    world.company = (enum company)PICK(ALONE, ALONE, JAVA_LEAF, FORGETFUL, FORGETFUL);
    world.config.db.embedded = world.company == ALONE && one_in(4);
    world.myisam = !world.config.db.embedded && world.company != FORGETFUL && one_in(4);
    world.shared_folder = world.config.db.embedded || one_in(4);
    world.latency_us = PICK(300, 3000, 30000);
    world.mishap_odds = PICK(15, 50, 200);
    world.ruled = one_in(2);
    world.all_retry = one_in(2);
    if (world.company != JAVA_LEAF && one_in(3)) {
        static const char *const lists[] = {"1,3,5,7,9", "1,3,5,7,9", "1-2,4,7", "1-6", "5-6,9"};
        world.given_lanes = lanes_read(lists[dice_below(COUNT_OF(lists))]);
        /* Or its sixty calls would hardly ever get through. */
        world.latency_us = PICK(300, 3000);
        world.mishap_odds = PICK(50, 200);
    }

    char layout[LAYOUT_TEXT_SIZE];
    if (report.trace != NULL) {
        static const char *const companies[] = {"alone", "beside Java Leaf", "losing commits"};
        layout_text(&world.config.snowflake.layout, layout);
        trace("%d hosts on %s, %s; timeout=%" PRId64 "ms borrow=%" PRId64 "ms reserve_max=%" PRId64
              "ms %s",
              world.hosts,
              world.config.db.embedded ? "SQLite"
              : world.myisam           ? "MyISAM"
                                       : "InnoDB",
              companies[world.company], world.config.timeout_ms, world.config.snowflake.borrow_ms,
              world.config.snowflake.reserve_max_ms, layout);
    }
}

int64_t world_time_ms(void)
{
    return START_MS + (now_us() + world.idled_us) / MILLISECOND_US;
}

bool world_is_filler(const char *name)
{
    return strncmp(name, FILLER, strlen(FILLER)) == 0;
}

int world_tag_named(const char *name)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        if (strcmp(name, tag_names[tag]) == 0) {
            return tag;
        }
    }
    report_violation("nobody asked for the tag \"%s\"", name);
}

int64_t world_top_worker(void)
{
    return (INT64_C(1) << world.config.snowflake.layout.worker_bits) - 1;
}

bool world_has_mishap(void)
{
    bool has = world.mishap_odds > 0 && one_in(world.mishap_odds);
    report.totals.mishaps += has;
    return has;
}
