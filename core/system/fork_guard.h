/* What fork() means for the library. It concerns the whole process, so this state is global. */
#ifndef LEAF_FORK_GUARD_H
#define LEAF_FORK_GUARD_H

/* Differs between a process and its child. It changes only while the child has one thread. */
extern __attribute__((visibility("hidden"))) unsigned fork_count;

/* Starts the counting. It may be called any number of times. */
void fork_guard_install(void);

/* One thread at a time is inside, in the order of arrival, and fork() waits for its turn too.
 *
 * SQLite is used only from inside. It tracks file locks in process memory, so a child forked in the
 * middle of a transaction would find the file locked for ever. The turns also spare this process's
 * connections from polling each other's locks. */
void fork_guard_enter(void);
void fork_guard_leave(void);

/* fork() waits for what lies between these too: a call into a library that takes a lock of its own,
 * which a child would find taken for ever. It may be inside a turn, and must not wait for one. */
void fork_delay_begin(void);
void fork_delay_end(void);

#endif
