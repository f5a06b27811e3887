#include "snowflake/pin.h"

#include "base/error.h"
#include "folder/pin_file.h"

#define SPAN_MIN_MS INT64_C(100)

struct pin {
    struct runtime *runtime;
    struct snowflake *snowflake;
    struct pin_file *file;
    int64_t saved_ms; /* where the last span ends, even if it was an earlier process's */
};

static int64_t extend(void *context)
{
    static const char unwritable[] = "the pinned snowflake worker cannot write to leaf.data_dir";

    struct pin *pin = context;
    const struct config *config = &pin->runtime->config;
    const int64_t length_ms = larger(config->snowflake.borrow_ms, SPAN_MIN_MS);
    const int64_t due_us = clock_steady_us() + length_ms * MILLISECOND_US / 2;
    runtime_lock(pin->runtime);
    struct span span = snowflake_plan_span(pin->snowflake, length_ms);
    runtime_unlock(pin->runtime);
    if (span.until_ms <= larger(span.from_ms, pin->saved_ms)) {
        return due_us;
    }

    leaf_error error;
    leaf_status status = pin_file_save(pin->file, span.until_ms, &error);
    runtime_lock(pin->runtime);
    if (status == LEAF_OK) {
        span.worker = config->snowflake.pinned_worker;
        span.from_ms = larger(span.from_ms, pin->saved_ms);
        pin->saved_ms = span.until_ms;
        snowflake_hold(pin->snowflake, &span);
    } else {
        snowflake_set_trouble(pin->snowflake, unwritable, error.message);
    }
    runtime_unlock(pin->runtime);
    return due_us;
}

leaf_status pin_open(struct runtime *runtime, struct snowflake *snowflake, struct pin **pin,
                     int64_t *saved_ms, leaf_error *error)
{
    struct pin_file *file;
    TRY(pin_file_open(&runtime->config, &file, saved_ms, error));
    *pin = allocated(malloc(sizeof **pin));
    **pin = (struct pin){runtime, snowflake, file, *saved_ms};
    snowflake_set_supplier(snowflake, threads_add(runtime->threads, "leaf-span", 1, extend, *pin),
                           true);
    return LEAF_OK;
}

void pin_close(struct pin *pin)
{
    /* Stamping stops before any time is given back. */
    const bool held = snowflake_span(pin->snowflake).worker >= 0;
    const int64_t end_ms = snowflake_release(pin->snowflake);
    leaf_error error;
    if (held && pin_file_save(pin->file, end_ms, &error) != LEAF_OK) {
        runtime_log(pin->runtime, LEAF_LOG_WARN, "%s", error.message);
    }
    pin_file_close(pin->file);
    free(pin);
}
