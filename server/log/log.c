#include "log.h"

#include "base/error.h"
#include "server/common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

enum {
    MESSAGE_SIZE = 1280,
    LINES_HELD_MAX = 512,
    KINDS_MAX = 32,
    LINES_PER_KIND = 10,
    PERIOD_S = 5,
};

#define SECOND_NS UINT64_C(1000000000)

struct line {
    STAILQ_ENTRY(line) link;
    struct timespec time;
    leaf_log_level level;
    char message[];
};

struct kind {
    uint64_t hash;
    int64_t seen;
    leaf_log_level level;
    char example[MESSAGE_SIZE];
};

struct log {
    int descriptor;
    leaf_log_level level;
    enum log_format format;
    pthread_t writer;

    uv_mutex_t lock; /* guards the rest */
    uv_cond_t changed;
    bool closing;
    STAILQ_HEAD(, line) lines;
    size_t lines_held;
    int64_t lines_dropped;
    uint64_t period_end_ns;
    size_t kind_count;
    struct kind kinds[KINDS_MAX];
};

static void hold(struct log *log, leaf_log_level level, const char *message)
{
    if (log->lines_held == LINES_HELD_MAX) {
        log->lines_dropped++;
        return;
    }
    size_t size = strlen(message) + 1;
    struct line *line = allocated(malloc(sizeof *line + size));
    timespec_get(&line->time, TIME_UTC);
    line->level = level;
    memcpy(line->message, message, size);
    STAILQ_INSERT_TAIL(&log->lines, line, link);
    log->lines_held++;
    uv_cond_signal(&log->changed);
}

/* FNV-1a over what is neither a digit nor between double quotes. */
static uint64_t hash_kind(const char *message)
{
    const char *first_quote = strchr(message, '"');
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const char *at = message; *at; at++) {
        if (at == first_quote) {
            at = strrchr(message, '"'); /* the last, since users' text may hold quotes too */
        } else if (*at < '0' || *at > '9') {
            hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
        }
    }
    return hash;
}

/* Once the table is full, its last row stands for every further kind. */
static struct kind *find_kind(struct log *log, uint64_t hash)
{
    for (size_t i = 0; i < log->kind_count; i++) {
        if (log->kinds[i].hash == hash || i == KINDS_MAX - 1) {
            return &log->kinds[i];
        }
    }
    if (log->kind_count == 0) {
        log->period_end_ns = uv_hrtime() + PERIOD_S * SECOND_NS;
    }
    struct kind *kind = &log->kinds[log->kind_count++];
    kind->hash = hash;
    kind->seen = 0;
    return kind;
}

static void end_period(struct log *log)
{
    char summary[MESSAGE_SIZE + 64];
    for (size_t i = 0; i < log->kind_count; i++) {
        const struct kind *kind = &log->kinds[i];
        if (kind->seen > LINES_PER_KIND) {
            snprintf(summary, sizeof summary, "%" PRId64 " more within %d s like: %s",
                     kind->seen - LINES_PER_KIND, PERIOD_S, kind->example);
            hold(log, kind->level, summary);
        }
    }
    log->kind_count = 0;
}

void log_message(void *context, leaf_log_level level, const char *message)
{
    struct log *log = context;
    if (level < log->level) {
        return;
    }
    uint64_t hash = hash_kind(message);
    uv_mutex_lock(&log->lock);
    struct kind *kind = find_kind(log, hash);
    if (++kind->seen <= LINES_PER_KIND) {
        hold(log, level, message);
    } else if (kind->seen == LINES_PER_KIND + 1) {
        kind->level = level;
        snprintf(kind->example, sizeof kind->example, "%s", message);
    }
    uv_mutex_unlock(&log->lock);
}

void log_write(struct log *log, leaf_log_level level, const char *format, ...)
{
    if (level < log->level) {
        return;
    }
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_message(log, level, message);
}

void log_announce(struct log *log, const char *const *messages, size_t count)
{
    uv_mutex_lock(&log->lock);
    for (size_t i = 0; i < count; i++) {
        hold(log, LEAF_LOG_INFO, messages[i]);
    }
    uv_mutex_unlock(&log->lock);
}

static void spell(const struct line *line, enum log_format format, FILE *out)
{
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    char time[TEXT_TIME_SIZE];
    text_from_time((int64_t)line->time.tv_sec * 1000 + line->time.tv_nsec / 1000000, time);
    char *message = text_printable(line->message);
    if (format == LOG_JSON) {
        json_t *object = allocated(json_pack("{s:s, s:s, s:s}", "time", time, "level",
                                             levels[line->level], "message", message));
        json_dumpf(object, out, JSON_COMPACT);
        fputc('\n', out);
        json_decref(object);
    } else {
        fprintf(out, "%s %-5s %s\n", time, levels[line->level], message);
    }
    free(message);
}

/* Not through stdio, whose lock would keep the process from exiting while the output is blocked. */
static void write_all(int descriptor, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, bytes + done, length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

/* Waits for lines and takes them all. Returns NULL once the log is closing and empty. */
static struct line *take_lines(struct log *log)
{
    uv_mutex_lock(&log->lock);
    for (bool waiting = true; waiting;) {
        uint64_t now_ns = uv_hrtime();
        if (log->kind_count > 0 && (log->closing || now_ns >= log->period_end_ns)) {
            end_period(log);
        } else if (log->lines_held > 0 || log->closing) {
            waiting = false;
        } else if (log->kind_count > 0) {
            uv_cond_timedwait(&log->changed, &log->lock, log->period_end_ns - now_ns);
        } else {
            uv_cond_wait(&log->changed, &log->lock);
        }
    }
    log->lines_held = 0;
    if (log->lines_dropped > 0) {
        char notice[96];
        snprintf(notice, sizeof notice, "%" PRId64 " lines were lost while the log was blocked",
                 log->lines_dropped);
        log->lines_dropped = 0;
        hold(log, LEAF_LOG_WARN, notice);
        log->lines_held = 0;
    }
    struct line *first = STAILQ_FIRST(&log->lines);
    STAILQ_INIT(&log->lines);
    uv_mutex_unlock(&log->lock);
    return first;
}

static void *write_lines(void *context)
{
    struct log *log = context;
    for (struct line *next; (next = take_lines(log));) {
        char *bytes;
        size_t length;
        FILE *out = allocated(open_memstream(&bytes, &length));
        while (next) {
            struct line *line = next;
            next = STAILQ_NEXT(line, link);
            spell(line, log->format, out);
            free(line);
        }
        fclose(out);
        write_all(log->descriptor, bytes, length);
        free(bytes);
    }
    return NULL;
}

struct log *log_new(int descriptor)
{
    struct log *log = allocated(calloc(1, sizeof *log));
    log->descriptor = descriptor;
    STAILQ_INIT(&log->lines);
    if (uv_mutex_init(&log->lock) != 0 || uv_cond_init(&log->changed) != 0) {
        abort();
    }
    return log;
}

void log_start(struct log *log, leaf_log_level level, enum log_format format)
{
    log->level = level;
    log->format = format;
    if (pthread_create(&log->writer, NULL, write_lines, log) != 0) {
        abort();
    }
}

void log_close(struct log *log)
{
    uv_mutex_lock(&log->lock);
    log->closing = true;
    uv_cond_signal(&log->changed);
    uv_mutex_unlock(&log->lock);

    struct timespec deadline;
    timespec_get(&deadline, TIME_UTC);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(log->writer, NULL, &deadline) != 0) {
        pthread_detach(log->writer); /* it keeps the log, and ends with the process */
        return;
    }
    uv_cond_destroy(&log->changed);
    uv_mutex_destroy(&log->lock);
    free(log);
}
