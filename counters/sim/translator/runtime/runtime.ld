/* The runtime is mapped anywhere, as it is: it may have no writable data and no relocations. */
SECTIONS {
    . = 0;
    .text : { KEEP(*(.entries)) *(.text .text.* .rodata .rodata.*) }
    .unwanted : { *(.data .data.* .bss .bss.* COMMON .got .tdata .tbss) }
    ASSERT(SIZEOF(.unwanted) == 0, "the runtime has a global, or a constant that holds a pointer")
    /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
