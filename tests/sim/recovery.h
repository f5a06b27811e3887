/* What must be true again once the faults have stopped. */
#ifndef SIM_RECOVERY_H
#define SIM_RECOVERY_H

/* Waits for the store to open, with an operator if it asks for one, and five seconds more. Then it
 * holds each node to serving every mode, or to a true reason. */
void recovery_check(void);

#endif
