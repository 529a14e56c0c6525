/* Where papitree finds the routines of the runtime. start/boot.S fills the table in. */
#pragma once

#include <stdint.h>

/* Code has two translations, which never lead into each other. The light one records nothing, and
 * only counts instructions and accesses. */
enum form { FORM_FULL, FORM_LIGHT, FORMS };

/* Offsets in the runtime's code, which starts with this. */
struct runtime_entries {
    uint32_t start, boot_stub, boot_stub_end;
    uint32_t borrow_stub, borrow_stub_end, borrowed_call, join_prepare, join_enter,
        remove_simulator;
    uint32_t enter, enter_check, enter_fault;
    uint32_t syscall_done, syscall_kicked;
    uint32_t dispatch_start, dispatch_end; /* the routines below lie between these */
    uint32_t not_in_table;
    struct branch_routines {
        uint32_t prefix, prefix_end; /* to be copied before each unit that can be called */
        uint32_t call_rcx, call, ret;
        /* Can be copied too. It ends in a jmp to `not_in_table`, which then needs mending. */
        uint32_t jump, jump_end;
    } plain[FORMS], logged[FORMS];
};
