#include "tracer/exec/exec.h"

#include <string.h>

#include "base/memory.h"
#include "counters/replace/replace.h"

void execs_destroy(struct execs *execs) {
    binary_cache_destroy(&execs->binaries);
    initial_stack_destroy(&execs->initial_stack);
}

void exec_note_unsimulated(const struct task *task, const char *reason) {
    const char *name = args_first(task->group->process->args);
    run_notice(task->counts.recorder->run, "%s was not simulated: %s", basename(name ? name : ""),
               reason);
}

static void run_unsimulated(struct task *task, const char *reason) {
    task_counts_skip(&task->counts, reason);
    exec_note_unsimulated(task, reason);
}

static void replace_image(struct task *task, const struct exec_plan *plan) {
    struct error error;
    task_counts_suspend(&task->counts);
    task->replacement = replacement_create(task->tid, plan, &error);
    if (!task->replacement) run_unsimulated(task, error.cause);
    task->group->title.launcher = run_text(task->counts.recorder->run, plan->path);
}

static void follow_plan(const struct execs *execs, struct task *task,
                        const struct program *program) {
    struct source *source = execs->recorder->source;
    const char **argv = proc_strings_split(&execs->initial_stack.arguments);
    const char **envp = proc_strings_split(&execs->initial_stack.environment);
    struct image image = {
        .pid = task->tid,
        .exe = program->exe,
        .execfn = execs->initial_stack.execfn,
        .argv = argv,
        .envp = envp,
        .privileged = program->privileged,
        .sanitized = program->sanitizer != SANITIZER_NONE,
    };
    struct exec_plan plan = {0};
    source->ops->plan_exec(source, &image, &plan);

    if (plan.action == EXEC_REPLACE) {
        replace_image(task, &plan);
    } else if (plan.action == EXEC_COUNT) {
        const char *reason = task_count(task);
        if (reason) exec_note_unsimulated(task, reason);
    } else if (plan.unexpected) {
        run_unsimulated(task, plan.reason);
    } else {
        task_counts_skip(&task->counts, plan.reason);
    }
    free(argv);
    free(envp);
}

static void end_replacement(struct task *task) {
    replacement_destroy(task->replacement);
    task->replacement = NULL;
}

bool exec_recover(struct task *task) {
    struct error why;
    if (!task->replacement || !replacement_undo(task->replacement, &why)) return false;
    end_replacement(task);
    run_unsimulated(task, why.cause);
    return true;
}

static void record_exec(struct execs *execs, struct task *task) {
    struct run *run = execs->recorder->run;
    struct process *process = task->group->process;
    struct initial_stack *stack = &execs->initial_stack;
    char cwd[PATH_MAX];
    initial_stack_read(stack, task->tid);
    title_set_command(run, process, &stack->arguments);
    task->group->title = title_at_exec(task->tid, stack->execfn, stack->arguments_address);
    process->title = NULL;
    process->cwd = proc_link(task->tid, "cwd", cwd) ? run_text(run, cwd) : NULL;
    *APPEND(process->execs, process->exec_count) = (struct exec){
        .args = process->args,
        .start_ns = recorder_now(execs->recorder),
        .own = run_counts(run),
    };
}

bool exec_awaits_command(const struct task *task) {
    const struct process *process = task->group->process;
    return process->id == 0 && process->exec_count == 0 && !(process->flags & PROCESS_ATTACHED);
}

static void begin_command(struct execs *execs, struct task *task) {
    task->cpu_before_ns = task->group->usage.cpu_before_ns = proc_cpu_ns(task->tid);
    cpus_count_subtree(execs->cpus, task->tid);
}

static void note_lost_privilege(struct run *run, struct process *process, const char *exe) {
    process->flags |= PROCESS_LOST_PRIVILEGE;
    run_notice(run,
               "%s ran without its set-uid, set-gid or file privileges, which the kernel withholds "
               "from a traced program unless papitree runs as root",
               exe);
}

/* The second exec stop of a program whose image was replaced. */
static void begin_replacement(struct task *task) {
    end_replacement(task);
    task->group->title.arguments_address = 0;
    stacks_task_exec(task->stacks);
    task_count(task);
}

enum exec_outcome exec_handle(struct execs *execs, struct task *task) {
    struct process *process = task->group->process;
    if (task->replacement) {
        begin_replacement(task);
        return EXEC_FOLLOWED;
    }
    bool first = exec_awaits_command(task);
    if (first) begin_command(execs, task);
    regions_end_all(&task->regions, &task->counts);
    task_counts_flush(&task->counts);
    stacks_task_exec(task->stacks);
    record_exec(execs, task);

    struct program program;
    program_inspect(&execs->binaries, task->tid, &execs->initial_stack, &program);
    if (program.lost_privilege)
        note_lost_privilege(execs->recorder->run, process, program.exe);
    else if (program.lost_counters && !first)
        execs->cpus->gap = "the kernel ended the counting at a privileged or unreadable program";

    if (released_selects(execs->released, &program, &execs->initial_stack)) {
        usage_abandon(&task->group->usage, process);
        released_add(execs->released, &task->counts);
        return EXEC_RELEASED;
    }
    bool plans = execs->recorder->source->ops->plan_exec;
    if (plans && execs->run_is_over)
        task_counts_skip(&task->counts, "it started after the command had ended");
    else if (plans)
        follow_plan(execs, task, &program);
    else if (!task->counts.counter || program.lost_counters)
        task_count(task);
    return EXEC_FOLLOWED;
}
