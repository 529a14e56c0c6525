# The workload of --doctor, and the simulator's trial program. Neither takes the user's CFLAGS.
all: $(BUILD)/libexec/papitree/self-check $(BUILD)/libexec/papitree/trial

$(BUILD)/libexec/papitree/self-check: counters/self-check/workload.c counters/self-check/workload.h \
		$(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) -O2 -g -o $@ $<

$(BUILD)/libexec/papitree/trial: counters/self-check/trial.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -fno-stack-protector -static -nostdlib -Wl,-e,trial -o $@ $<
