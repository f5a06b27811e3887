/* The log. Any thread may write to it, and none waits for the output: a thread of its own does.
 *
 * Lines that differ only in their numbers and quoted text are of one kind. Past the first few in a
 * period, a kind's lines are counted and summed up in one. Messages are escaped on the way out. */
#ifndef SERVER_LOG_LOG_H
#define SERVER_LOG_LOG_H

#include "leaf.h"

enum log_format {
    LOG_TEXT,
    LOG_JSON,
};

struct log;

/* Lines are held until log_start, since reading the settings for the log may itself log. */
struct log *log_new(int descriptor);
void log_start(struct log *log, leaf_log_level level, enum log_format format);

/* Writes what is left of a started log, giving a blocked output one second. */
void log_close(struct log *log);

__attribute__((format(printf, 3, 4))) void log_write(struct log *log, leaf_log_level level,
                                                     const char *format, ...);

/* For the few lines that say where the server is. No level or repetition holds them back, and they
 * are written together, so a script that has seen one can read them all. */
void log_announce(struct log *log, const char *const *messages, size_t count);

/* A leaf_log_fn whose context is the log. */
void log_message(void *context, leaf_log_level level, const char *message);

#endif
