#include "os/threads.h"

#include "os/windows/win32.h"

#include <process.h>

static unsigned __stdcall run_thread(void *argument) {
    bg_thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

bool bg_os_start_thread(bg_thread *thread) {
    enum { STACK = 2 << 20 };
    thread->system[0] =
        _beginthreadex(NULL, STACK, run_thread, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->system[0] != 0;
}

void bg_os_join_thread(bg_thread *thread) {
    HANDLE handle = (HANDLE)(uintptr_t)thread->system[0]; /* NOLINT(performance-no-int-to-ptr) */
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
}

/* The mask is empty for a process that spans several groups of 64 cores. */
unsigned bg_os_core_count(void) {
    DWORD_PTR allowed, all;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) || !allowed)
        return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    unsigned cores = 0;
    for (; allowed; allowed &= allowed - 1)
        cores++;
    return cores;
}

void bg_os_yield(void) { SwitchToThread(); }
void bg_os_sleep(unsigned microseconds) { Sleep(microseconds / 1000 + (microseconds % 1000 > 0)); }

void bg_mutex_init(bg_mutex *mutex) { InitializeSRWLock((SRWLOCK *)mutex); }
void bg_mutex_destroy(bg_mutex *mutex) { (void)mutex; }
void bg_mutex_lock(bg_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
bool bg_mutex_try_lock(bg_mutex *mutex) { return TryAcquireSRWLockExclusive((SRWLOCK *)mutex); }
void bg_mutex_unlock(bg_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

static SRWLOCK globals_lock = SRWLOCK_INIT;

void bg_os_lock_globals(void) { AcquireSRWLockExclusive(&globals_lock); }
void bg_os_unlock_globals(void) { ReleaseSRWLockExclusive(&globals_lock); }

void bg_rwlock_init(bg_rwlock *lock) { InitializeSRWLock((SRWLOCK *)lock); }
void bg_rwlock_destroy(bg_rwlock *lock) { (void)lock; }

void bg_rwlock_lock(bg_rwlock *lock, bool writing) {
    (writing ? AcquireSRWLockExclusive : AcquireSRWLockShared)((SRWLOCK *)lock);
}

void bg_rwlock_unlock(bg_rwlock *lock, bool writing) {
    (writing ? ReleaseSRWLockExclusive : ReleaseSRWLockShared)((SRWLOCK *)lock);
}

unsigned bg_os_fork_count(void) { return 0; }
