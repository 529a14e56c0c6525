#include "counters/sim/translator/runtime_image.h"

/* The assembler finds the file by the -I of the build folder. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        ".globl runtime_bytes, runtime_bytes_end\n"
        ".hidden runtime_bytes, runtime_bytes_end\n"
        "runtime_bytes: .incbin \"translator-runtime.bin\"\n"
        "runtime_bytes_end:\n"
        ".popsection");
extern const char runtime_bytes[] __attribute__((visibility("hidden")));
extern const char runtime_bytes_end[] __attribute__((visibility("hidden")));

const struct runtime_entries *runtime_image(void) {
    return (const struct runtime_entries *)runtime_bytes;
}

size_t runtime_image_size(void) {
    return (uintptr_t)runtime_bytes_end - (uintptr_t)runtime_bytes;
}
