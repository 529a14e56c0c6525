# libpapitree: the meter, and as much of base/ and counters/ as the linker finds that it needs.
LIBRARY_SONAME := libpapitree.so.0
LIBRARY_LIBS := -lpfm -lm -pthread
OBJCOPY ?= $(CROSS)objcopy
PIC := $(BUILD)/obj/pic
pic_objects = $(patsubst %.c,$(PIC)/%.o,$(wildcard $(1)))

all: $(BUILD)/libpapitree.a $(BUILD)/libpapitree.so

# Without link-time optimisation or a fuzzer's counters, whose symbols objcopy can't hide.
$(PIC)/%.o: %.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(filter-out -fsanitize-coverage=%,$(CFLAGS)) \
		-fPIC -fno-lto -MMD -MP -c -o $@ $<

$(PIC)/parts.a: $(call pic_objects,base/*.c counters/*.c \
		$(foreach part,events groups perf plan,counters/$(part)/*.c))
	rm -f $@
	$(AR) rcs $@ $^

# One object, so that the names by which its parts call each other can be made local.
$(PIC)/libpapitree.o: $(call pic_objects,counters/library/*.c) $(PIC)/parts.a
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --wildcard --keep-global-symbol='papitree_*' $@

$(BUILD)/libpapitree.a: $(PIC)/libpapitree.o
	$(AR) rcs $@ $<

$(BUILD)/$(LIBRARY_SONAME): $(PIC)/libpapitree.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(LIBRARY_SONAME) -o $@ $< $(LIBRARY_LIBS)

$(BUILD)/libpapitree.so: $(BUILD)/$(LIBRARY_SONAME)
	ln -sf $(LIBRARY_SONAME) $@

# Programs that see only the public header: the examples, and the tests' host.
LIBRARY_USERS := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c tests/library/*.c))
test-programs: $(LIBRARY_USERS)

$(LIBRARY_USERS): $(BUILD)/%: %.c $(BUILD)/libpapitree.a
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -idirafter include $(WARNINGS) $(USER_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $^ $(LIBRARY_LIBS) $(USER_LIBS)

$(BUILD)/tests/library/host: USER_CFLAGS = $(shell $(PKG_CONFIG) --cflags papi)
$(BUILD)/tests/library/host: USER_LIBS = $(shell $(PKG_CONFIG) --libs papi)
