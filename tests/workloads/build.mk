test-programs: $(BUILD)/tests/workloads/hazards

$(BUILD)/tests/workloads/hazards: $(wildcard tests/workloads/hazards/*.[ch]) $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -o $@ $(filter %.c,$^)
