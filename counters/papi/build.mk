# PAPI and libpfm4 are loaded with dlopen. An empty library that links them gives their sonames, to
# on_demand.c and to dpkg-shlibdeps.
OBJDUMP ?= $(CROSS)objdump
PROJECT_LIBS += -ldl

$(BUILD)/on-demand.so: $(BUILD)/settings
	$(CC) $(filter-out -fsanitize%,$(LDFLAGS)) -shared -nostdlib -o $@ -xc /dev/null -xnone \
		-Wl,--no-as-needed $(shell $(PKG_CONFIG) --libs papi) -lpfm

$(BUILD)/on-demand-sonames.inc: $(BUILD)/on-demand.so
	$(OBJDUMP) -p $< | awk '$$1 == "NEEDED" { print "\"" $$2 "\"," }' >$@
	grep -q libpapi $@ || { echo "The build needs PAPI as a shared library." >&2; exit 1; }

$(BUILD)/obj/counters/papi/on_demand.o: $(BUILD)/on-demand-sonames.inc
