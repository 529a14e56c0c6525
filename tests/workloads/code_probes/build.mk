ifdef TRANSLATOR
test-programs: $(BUILD)/tests/workloads/code_probes

$(BUILD)/tests/workloads/code_probes: $(wildcard tests/workloads/code_probes/*.[ch]) $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -o $@ $(filter %.c,$^)
endif
