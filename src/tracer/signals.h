/* Signals sent to utrace itself. */
#pragma once

#include "tracer/options.h"

/* Call after the command has been forked, so that it inherits none of this. */
void signals_catch(enum interrupt_mode mode);
/* After that: any other signal ends tracing too, and a crash calls LAST_WORDS first. */
void signals_catch_rest(void (*last_words)(void));
/* The same for the front process, which passes them on to TRACER. */
void signals_forward(enum interrupt_mode mode, pid_t tracer);
/* After that: those of signals_catch_rest too. */
void signals_forward_rest(void);
/* Returns the first signal that was passed on, or 0. */
int signals_end_forwarding(void);
/* Makes the death of PARENT count as SIGKILL. */
void signals_watch_parent(pid_t parent);
/* For a tracer that has nothing more to show, and whose end would kill the tasks. */
void signals_ignore(void);

/* The signal that asked us to end, or 0. Each is returned once. */
int signals_take_fatal(void);
/* Whether it is one that -I is about, and not an accident such as SIGUSR1. */
bool signal_is_interrupt(int signal);
