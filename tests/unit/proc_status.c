#include "base/proc_status.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

Test(proc_status, fields_after_a_groups_line_of_any_length_are_read) {
    /* Steps of 2 bytes move the end of a 4,096-byte read through each of the later lines. */
    for (int groups = 1980; groups < 65536; groups += groups < 2050 ? 1 : 20000) {
        int fd = memfd_create("status", 0);
        FILE *file = fdopen(fd, "w");
        fputs("Name:\tx\nUid:\t1\t2\t3\t4\nNStgid:\t900\t80\t7\nGroups:\t", file);
        for (int i = 0; i < groups; i++) fputs("7 ", file);
        fputs("\nVmHWM:\t  1234 kB\nCapEff:\t000001ffffffffff\nSeccomp:\t2\nSeccomp_filters:\t3\n",
              file);
        fflush(file);
        lseek(fd, 0, SEEK_SET);

        struct proc_status status;
        cr_assert(proc_status_parse(fd, &status));
        cr_assert_eq(status.uids[3], 4);
        cr_assert_eq(status.inner_pid, 7);
        cr_assert_eq(status.peak_rss_kib, 1234);
        cr_assert_eq(status.capabilities, 0x1ffffffffff);
        cr_assert_eq(status.seccomp_mode, 2);
        cr_assert_eq(status.seccomp_filters, 3);
        fclose(file);
    }
}

Test(proc_status, a_task_is_pinned_only_if_it_has_one_cpu) {
    static const struct {
        const char *list;
        bool pinned;
    } cases[] = {{"12", true}, {"12-13", false}, {"12,40", false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int fd = memfd_create("status", 0);
        dprintf(fd,
                "Cpus_allowed:\tf\nCpus_allowed_list:\t%s\nvoluntary_ctxt_switches:\t5\n"
                "nonvoluntary_ctxt_switches:\t7\n",
                cases[i].list);
        lseek(fd, 0, SEEK_SET);
        struct proc_status status;
        cr_assert(proc_status_parse(fd, &status));
        cr_assert_eq(status.affinity.pinned, cases[i].pinned);
        cr_assert_eq(status.affinity.first_cpu, 12);
        cr_assert_eq(status.voluntary_switches, 5);
        cr_assert_eq(status.forced_switches, 7);
        close(fd);
    }
}

Test(proc_status, a_name_that_looks_like_a_line_stays_a_name) {
    static const char name[] = " \\n\nPPid:\t1";
    struct proc_status status;
    prctl(PR_SET_NAME, name);
    cr_assert(proc_status_read(gettid(), &status));
    cr_assert_str_eq(status.name, name);
    cr_assert_eq(status.parent, getppid());
    cr_assert_eq(status.pid, getpid());
    cr_assert_eq(status.uids[1], geteuid());
    cr_assert_eq(status.state, 'R');
}
