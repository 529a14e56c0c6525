ifdef TRANSLATOR
test-programs: $(BUILD)/tests/workloads/random_code

$(BUILD)/tests/workloads/random_code: $(wildcard tests/workloads/random_code/*.[ch]) $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -o $@ $(filter %.c,$^)
endif
