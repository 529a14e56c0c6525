/* When no task on the machine has had a perf event for a second, the next perf_event_open turns on
 * the scheduler's perf hooks and waits for an RCU grace period, which takes 10 to 20 ms. */
#pragma once

/* Starts PAPI, while another thread does that waiting. A failure shows again at PAPI's first use.
 */
void papi_warm_up(void);
