# The workload of --doctor. Its counts must not depend on the user's CFLAGS.
all: $(BUILD)/libexec/papitree/self-check

$(BUILD)/libexec/papitree/self-check: counters/self-check/workload.c counters/self-check/workload.h \
		$(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -g -o $@ $<
