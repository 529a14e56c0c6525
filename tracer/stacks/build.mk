# libiberty is a static archive, so its demanglers add nothing to the time that start-up takes.
PROJECT_LIBS += -liberty

$(BUILD)/tests/workloads/hotspots $(BUILD)/tests/workloads/crashes: \
	WORKLOAD_CFLAGS += -fomit-frame-pointer
$(BUILD)/tests/workloads/fibers: WORKLOAD_CFLAGS += -O1 -fomit-frame-pointer -fno-optimize-sibling-calls
