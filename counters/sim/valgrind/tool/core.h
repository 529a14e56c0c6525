/* Valgrind's interface for tools, and the few parts of its core that the interface leaves out. */
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Defines what the core's other files call instead of `name`; REAL(name) is the original. The
 * build finds each use and tells the linker. */
#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters
#define REAL(name) __real_##name

extern Int VG_(fd_soft_limit), VG_(fd_hard_limit), VG_(cl_cmdline_fd), VG_(cl_exec_fd);
extern UWord *VG_(client_auxv);
extern enum { Vg_SmcNone, Vg_SmcStack, Vg_SmcAll, Vg_SmcAllNonFile } VG_(clo_smc_check);
extern struct vki_rlimit VG_(client_rlimit_data), VG_(client_rlimit_stack);

SysRes VG_(am_mmap_anon_float_valgrind)(SizeT size);
Bool VG_(am_addr_is_in_extensible_client_stack)(Addr address);
Bool VG_(extend_stack)(ThreadId tid, Addr address);
Int VG_(safe_fd)(Int fd);
Bool VG_(is_valid_tid)(ThreadId tid);
void VG_(discard_translations)(Addr start, ULong size, const HChar *who);
SysRes VG_(do_sys_sigaction)(Int signal, const vki_sigaction_toK_t *, vki_sigaction_fromK_t *old);
SysRes VG_(do_sys_sigprocmask)(ThreadId, Int how, vki_sigset_t *, vki_sigset_t *old);
