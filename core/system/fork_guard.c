#include "system/fork_guard.h"

#include <pthread.h>

unsigned fork_count;

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned issued, serving;
};

static struct turns turns = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0};

void fork_guard_enter(void)
{
    pthread_mutex_lock(&turns.lock);
    unsigned ticket = turns.issued++;
    while (turns.serving != ticket) {
        pthread_cond_wait(&turns.changed, &turns.lock);
    }
    pthread_mutex_unlock(&turns.lock);
}

void fork_guard_leave(void)
{
    pthread_mutex_lock(&turns.lock);
    turns.serving++;
    pthread_cond_broadcast(&turns.changed);
    pthread_mutex_unlock(&turns.lock);
}

static pthread_mutex_t delay = PTHREAD_MUTEX_INITIALIZER;

void fork_delay_begin(void)
{
    fork_guard_install();
    pthread_mutex_lock(&delay);
}

void fork_delay_end(void)
{
    pthread_mutex_unlock(&delay);
}

static void prepare(void)
{
    fork_guard_enter();
    pthread_mutex_lock(&delay);
}

static void resume_parent(void)
{
    fork_delay_end();
    fork_guard_leave();
}

static void start_child(void)
{
    fork_delay_end();
    /* The threads that were queuing do not exist here. */
    turns = (struct turns){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0};
    fork_count++;
}

static void install(void)
{
    pthread_atfork(prepare, resume_parent, start_child);
}

void fork_guard_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}
