#include "tracer/exec/exec.h"

#include <string.h>

#include "base/memory.h"
#include "tracer/counting/cpus.h"
#include "tracer/counting/ledger.h"
#include "tracer/exec/program.h"
#include "tracer/exec/released.h"
#include "tracer/exec/replace.h"
#include "tracer/stacks/stacks.h"

enum { MAX_ARGUMENT_BYTES = 32 * 1024 };

/* Where to cut so that no UTF-8 character is split. */
static size_t cut_point(const char *text) {
    size_t size = MAX_ARGUMENT_BYTES;
    for (int step = 0; step < 3 && (text[size] & 0xc0) == 0x80; step++) size--;
    return size;
}

void exec_set_arguments(struct run *run, struct process *process,
                        const struct proc_strings *arguments) {
    bool cut = arguments->size > MAX_ARGUMENT_BYTES;
    size_t size = cut ? cut_point(arguments->text) : arguments->size;
    process->args = run_args(run, arguments->text, size);
    process->flags = (process->flags & ~PROCESS_ARGV_CUT) | (cut ? PROCESS_ARGV_CUT : 0);
}

static const char *name_of(const struct process *process) {
    const char *name = args_first(process->args);
    return name ? name : "";
}

static void note_uncounted(struct supervisor *supervisor, struct task *task, const char *reason) {
    run_notice(supervisor->run, "%s was not simulated: %s", basename(name_of(task->process)),
               reason);
}

static void run_uncounted(struct supervisor *supervisor, struct task *task, const char *reason) {
    ledger_skip(supervisor, task, reason);
    note_uncounted(supervisor, task, reason);
}

static void follow_plan(struct supervisor *supervisor, struct task *task,
                        const struct program *program) {
    const char **argv = proc_strings_split(&supervisor->initial_stack.arguments);
    const char **envp = proc_strings_split(&supervisor->initial_stack.environment);
    struct image image = {
        .pid = task->tid,
        .exe = program->exe,
        .execfn = program->execfn,
        .argv = argv,
        .envp = envp,
        .privileged = program->privileged,
        .sanitized = program->sanitizer != SANITIZER_NONE,
    };
    struct exec_plan plan = {0};
    struct error error;
    supervisor->source->ops->plan_exec(supervisor->source, &image, &plan);

    if (plan.action == EXEC_REPLACE) {
        ledger_pause(supervisor, task);
        task->replacement = replacement_create(task->tid, &plan, &error);
        if (!task->replacement) run_uncounted(supervisor, task, error.cause);
    } else if (plan.action == EXEC_COUNT) {
        ledger_count(supervisor, task, TARGET_TASK);
        const char *reason = task->ledger.counter ? NULL : task->ledger.latest[0].reason;
        if (reason) note_uncounted(supervisor, task, reason);
    } else if (plan.unexpected) {
        run_uncounted(supervisor, task, plan.reason);
    } else {
        ledger_skip(supervisor, task, plan.reason);
    }
    free(argv);
    free(envp);
}

static void end_replacement(struct task *task) {
    replacement_destroy(task->replacement);
    task->replacement = NULL;
}

bool exec_recover(struct supervisor *supervisor, struct task *task) {
    struct error why;
    if (!task->replacement || !replacement_undo(task->replacement, &why)) return false;
    end_replacement(task);
    run_uncounted(supervisor, task, why.cause);
    return true;
}

static void record_exec(struct supervisor *supervisor, struct task *task) {
    struct process *process = task->process;
    initial_stack_read(&supervisor->initial_stack, task->tid);
    exec_set_arguments(supervisor->run, process, &supervisor->initial_stack.arguments);
    *APPEND(process->execs, process->exec_count) = (struct exec){
        .args = process->args,
        .start_ns = supervisor_now(supervisor),
        .own = run_counts(supervisor->run),
    };
}

bool exec_awaits_command(const struct supervisor *supervisor, const struct task *task) {
    return supervisor->job->command && task->process->id == 0 && task->process->exec_count == 0;
}

static void begin_root(struct supervisor *supervisor, struct task *task) {
    supervisor_state(supervisor, task->process)->cpu_before_ns = proc_cpu_ns(task->tid);
    if (supervisor->run->scope == SCOPE_TREE_BY_CPU) cpus_count_subtree(supervisor, task->tid);
}

static void note_losses(struct supervisor *supervisor, struct process *process,
                        const struct program *program) {
    if (!program->lost_privilege) return;
    process->flags |= PROCESS_LOST_PRIVILEGE;
    run_notice(supervisor->run,
               "%s ran without its set-uid, set-gid or file privileges, which the kernel withholds "
               "from a traced program unless papitree runs as root",
               program->exe);
}

bool exec_handle(struct supervisor *supervisor, struct task *task) {
    if (task->replacement) {
        end_replacement(task);
        stacks_task_exec(task->stacks);
        ledger_count(supervisor, task, TARGET_TASK);
        return true;
    }
    bool first = exec_awaits_command(supervisor, task);
    if (first) begin_root(supervisor, task);
    ledger_bank(supervisor, task);
    stacks_task_exec(task->stacks);
    record_exec(supervisor, task);

    struct program program;
    program_inspect(supervisor, task->tid, &program);
    note_losses(supervisor, task->process, &program);
    if (program.lost_counters && !program.lost_privilege && !first)
        supervisor->cpu_gap = "the kernel ended the counting at a privileged or unreadable program";

    if (program_must_be_released(&program, name_of(task->process), supervisor->job)) {
        released_add(supervisor, task);
        return false;
    }
    if (supervisor->source->ops->plan_exec && supervisor->detaching)
        ledger_skip(supervisor, task, "it started after the command had ended");
    else if (supervisor->source->ops->plan_exec)
        follow_plan(supervisor, task, &program);
    else if (!task->ledger.counter || program.lost_counters)
        ledger_count(supervisor, task, TARGET_TASK);
    return true;
}
