#include "tracer/counting/usage.h"

#include <sys/param.h>

#include "tracer/counting/intervals.h"
#include "tracer/proc.h"

void usage_abandon(struct usage *usage, struct process *process) {
    if (usage->abandoned) return;
    usage->abandoned = true;
    process->cpu_ns = process->max_rss_kib = NOT_MEASURED;
    for (size_t i = 0; i < process->thread_count; i++) process->threads[i].cpu_ns = NOT_MEASURED;
}

void usage_note_simulated(struct usage *usage, struct process *process) {
    usage_abandon(usage, process);
    usage->simulated = true;
}

static void read_simulator_time(struct usage *usage, const struct recorder *recorder,
                                struct process *process) {
    int64_t new_ns =
        proc_cpu_ns(process->pid) - usage->cpu_before_ns - (int64_t)process->simulator_cpu_ns;
    if (new_ns > 0 && recorder->paused)
        usage->cpu_before_ns += new_ns;
    else if (new_ns > 0)
        process->simulator_cpu_ns += (uint64_t)new_ns;
}

bool usage_read_cpu_time(struct usage *usage, const struct recorder *recorder,
                         struct process *process) {
    if (usage->cpu_before_ns == NOT_MEASURED) return true;
    if (usage->simulated) read_simulator_time(usage, recorder, process);
    if (usage->abandoned) return true;
    int64_t known_ns = process->cpu_ns == NOT_MEASURED ? 0 : process->cpu_ns;
    int64_t new_ns = proc_cpu_ns(process->pid) - usage->cpu_before_ns - known_ns;
    if (new_ns < 0) return true;

    bool ran = new_ns > 0;
    if (recorder->paused) {
        usage->cpu_before_ns += new_ns;
        new_ns = 0;
    }
    process->cpu_ns = known_ns + new_ns;
    if (process->thread_count == 1) process->threads[0].cpu_ns = process->cpu_ns;
    if (recorder->intervals) intervals_add_cpu_time(recorder->intervals, process, new_ns);
    return ran;
}

void usage_read_thread_time(const struct usage *usage, const struct recorder *recorder,
                            struct thread *thread, pid_t tid, int64_t *before_ns) {
    if (usage->abandoned || *before_ns == NOT_MEASURED) return;
    int64_t now_ns = proc_thread_cpu_ns(tid);
    if (now_ns < *before_ns) return;
    if (recorder->paused)
        *before_ns = now_ns - (thread->cpu_ns == NOT_MEASURED ? 0 : thread->cpu_ns);
    thread->cpu_ns = now_ns - *before_ns;
}

void usage_note_peak(const struct usage *usage, struct process *process, uint64_t peak_rss_kib) {
    if (usage->simulated)
        process->simulator_rss_kib = MAX(process->simulator_rss_kib, peak_rss_kib);
    if (!usage->abandoned && peak_rss_kib > 0 && (int64_t)peak_rss_kib > process->max_rss_kib)
        process->max_rss_kib = (int64_t)peak_rss_kib;
}

void usage_note_pinning(struct usage *usage, struct process *process,
                        const struct proc_status *status) {
    int cpu = status->affinity.first_cpu;
    usage->roams |= !status->affinity.pinned ||
                    (process->pinned_cpu != NOT_MEASURED && process->pinned_cpu != cpu);
    process->pinned_cpu = usage->roams ? NOT_MEASURED : cpu;
}

void usage_note_turns(const struct recorder *recorder, struct process *process,
                      const struct proc_status *status, uint64_t *last_switches) {
    uint64_t switches = status->voluntary_switches + status->forced_switches;
    if (!recorder->paused && switches > *last_switches) process->turns += switches - *last_switches;
    *last_switches = switches;
}
