ifdef TRANSLATOR
test-programs: $(BUILD)/tests/workloads/faithful

$(BUILD)/tests/workloads/faithful: $(wildcard tests/workloads/faithful/*.[ch]) $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -frounding-math -fexceptions -o $@ $(filter %.c,$^) -lm
endif
