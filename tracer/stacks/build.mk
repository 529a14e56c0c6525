# libiberty is a static archive, so its demanglers add nothing to the time that start-up takes.
PROJECT_LIBS += -liberty

$(BUILD)/tests/workloads/hotspots $(BUILD)/tests/workloads/crashes: \
	WORKLOAD_CFLAGS += -fomit-frame-pointer
