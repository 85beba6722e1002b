#pragma once

#include <semaphore.h>

namespace warpglass::collect {

// Where _exit, SIGINT, SIGTERM, SIGHUP or SIGABRT would end the process at once, it now first posts
// `wake`, and waits up to five seconds for allow_sudden_end(). It then ends as it would have.
// Signals that the program handles or ignores are left alone.
void delay_sudden_end(sem_t& wake);
bool sudden_end_waits();
void allow_sudden_end();

// A signal may find its thread in a watched call, with locks that saving needs. That thread goes on
// to the call's end, and must then call this, which does not return if there was such a signal.
void take_deferred_signal();

}  // namespace warpglass::collect
