/* The whole machine's instructions per cycle, over one second. It needs root, CAP_PERFMON, or
 * kernel.perf_event_paranoid at 0 or less.
 *
 *     cc system-ipc.c $(pkg-config --cflags --libs papitree) */
#include <papitree.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    struct papitree_error error;
    papitree_meter *meter =
        papitree_open(PAPITREE_SYSTEM, "instructions,cycles", PAPITREE_ALL, &error);
    if (!meter || !papitree_start(meter, &error)) {
        fprintf(stderr, "%s\n%s\n", error.cause, error.remedy);
        papitree_close(meter);
        return 1;
    }
    sleep(1);
    papitree_stop(meter);
    printf("IPC %.2f\n", papitree_total(meter, "ipc").value);
    papitree_close(meter);
    return 0;
}
