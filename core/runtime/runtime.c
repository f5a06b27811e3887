#include "runtime/runtime.h"

#include <stdarg.h>
#include <stdio.h>

void runtime_init(struct runtime *runtime, const struct config *config, const leaf_options *options,
                  struct threads *threads)
{
    *runtime = (struct runtime){
        .config = *config,
        .options = options != NULL ? *options : (leaf_options){0},
        .threads = threads,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    STAILQ_INIT(&runtime->deferred);
}

void runtime_lock(struct runtime *runtime)
{
    pthread_mutex_lock(&runtime->lock);
}

void runtime_unlock(struct runtime *runtime)
{
    struct callback *callback = STAILQ_FIRST(&runtime->deferred);
    STAILQ_INIT(&runtime->deferred);
    pthread_mutex_unlock(&runtime->lock);
    for (struct callback *next; callback != NULL; callback = next) {
        next = STAILQ_NEXT(callback, in_turn);
        callback->run(callback);
    }
}

void runtime_defer(struct runtime *runtime, struct callback *callback)
{
    STAILQ_INSERT_TAIL(&runtime->deferred, callback, in_turn);
}

void runtime_log(const struct runtime *runtime, leaf_log_level level, const char *format, ...)
{
    if (runtime->options.log != NULL) {
        char message[2048];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        runtime->options.log(runtime->options.context, level, message);
    }
}
