# The translator is for x86-64 alone. Its runtime and the model are linked into one block of
# position-independent code without libc, which papitree embeds.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
# Zydis 3 has another interface, and 5 decodes instructions that the translator doesn't know.
ifneq ($(call compiles,Zydis/Zydis.h,ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) == 4),)
TRANSLATOR := counters/sim/translator
else
LEFT_OUT += "the simulator's translator, which needs Zydis 4 (libzydis-dev)"
endif
endif

ifdef TRANSLATOR
SOURCES += $(wildcard $(TRANSLATOR)/*.c $(foreach part,codegen service,$(TRANSLATOR)/$(part)/*.c $(TRANSLATOR)/$(part)/*/*.c))
PROJECT_CFLAGS += -DHAVE_TRANSLATOR
PROJECT_LIBS += -lZydis

# The user's CFLAGS are for programs that have a libc: sanitizers and hardening can't work here.
RUNTIME_CFLAGS := -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I. $(OLD_HEADERS) $(WARNINGS) \
	-O2 -g -ffreestanding -fpie -fvisibility=hidden -fno-stack-protector -fcf-protection=none \
	-fno-asynchronous-unwind-tables -fno-strict-aliasing
RUNTIME_OBJECTS := $(patsubst %,$(BUILD)/obj/runtime/%.o,$(sort $(IN_TASK_SOURCES) \
	$(wildcard $(TRANSLATOR)/runtime/*.[cS] $(TRANSLATOR)/runtime/*/*.[cS])))

$(call objects,$(TRANSLATOR)/runtime_image.c): $(BUILD)/translator-runtime.bin

$(BUILD)/translator-runtime.bin: $(BUILD)/translator-runtime.elf
	$(CROSS)objcopy -O binary -j .text $< $@

# Kept for its symbols: a profiler's addresses in the runtime are offsets in this file. Unless it is
# linked as a PIE, ld turns clang's loads from the GOT into absolute addresses. The unused .dynamic
# is moved away so that no segment is both writable and executable, of which ld would warn.
$(BUILD)/translator-runtime.elf: $(RUNTIME_OBJECTS) $(TRANSLATOR)/runtime/runtime.ld
	$(CC) -static-pie -nostdlib -Wl,--build-id=none,--section-start=.dynamic=0x1000000 \
		-Wl,-T,$(TRANSLATOR)/runtime/runtime.ld -o $@ $(RUNTIME_OBJECTS)

# The vector registers are the program's, and are saved only around calls of the model.
$(BUILD)/obj/runtime/$(TRANSLATOR)/%.o $(BUILD)/obj/runtime/counters/sim/channel/%.o: \
	RUNTIME_CFLAGS += -mgeneral-regs-only
$(BUILD)/obj/runtime/%.o: % $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_CFLAGS) -MMD -MP -c -o $@ $<
endif
