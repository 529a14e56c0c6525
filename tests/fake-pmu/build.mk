# The fake PMU: linked into a copy of papitree, so that the traced command never sees it, and as
# an object to preload into other programs. -rdynamic lets it stand before libpfm4, which is
# loaded with dlopen.
FAKE_PMU_SOURCES := $(wildcard tests/fake-pmu/*.c)

test-programs: $(BUILD)/tests/papitree-fake-pmu $(BUILD)/tests/fake-pmu.so

$(BUILD)/tests/papitree-fake-pmu: $(call objects,$(SOURCES) $(FAKE_PMU_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/tests/fake-pmu.so: $(FAKE_PMU_SOURCES) tests/fake-pmu/fake.h $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) -O2 -g -fPIC -shared -o $@ $(FAKE_PMU_SOURCES) -ldl
