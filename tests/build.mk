# One Criterion program holds every unit test. Each tests/workloads/NAME.c is a program of its own,
# built without the user's CFLAGS so that its counts don't depend on them.
WORKLOAD_CFLAGS := -std=gnu11 -D_GNU_SOURCE $(OLD_HEADERS) -O2 -g -Wall -Wextra -pthread
WORKLOADS := $(patsubst tests/%.c,$(BUILD)/tests/%,$(wildcard tests/workloads/*.c))

# What the tests expect of a workload's functions and lines can depend on its compiler.
WORKLOAD_CC := $(or $(WORKLOAD_CC),$(CC))
$(BUILD)/tests/workloads/%: private override CC = $(WORKLOAD_CC)

test-programs: all $(BUILD)/tests/unit $(WORKLOADS)

$(BUILD)/tests/unit: $(call objects,$(wildcard tests/unit/*.c) $(filter-out %/main.c,$(SOURCES)))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(shell $(PKG_CONFIG) --libs criterion)

# It looks up its own globals, whose symbols clang's AddressSanitizer would make larger.
$(call objects,tests/unit/sampled_data.c): private override CFLAGS += -fno-sanitize=address

$(BUILD)/tests/workloads/%: tests/workloads/%.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -o $@ $<
