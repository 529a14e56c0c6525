ifdef TRANSLATOR
test-programs: $(BUILD)/tests/soak/disturb.so $(BUILD)/tests/soak/harass

$(BUILD)/tests/soak/disturb.so: tests/soak/disturb.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(WORKLOAD_CFLAGS) -shared -fPIC -Wl,-z,now -o $@ $< -lrt

$(BUILD)/tests/soak/harass: tests/soak/harass.c $(BUILD)/settings
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(WORKLOAD_CFLAGS) -o $@ $<
endif
