# libFuzzer harnesses. No test runs them; what they have found is among the tests.
#
#   make fuzzers CC=clang BUILD=build/fuzz CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link'
#   mkdir corpus; build/fuzz/fuzzers/load -max_total_time=300 corpus tests/fixtures
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): $(BUILD)/fuzzers/%: $(call objects,tests/fuzz/%.c $(filter-out %/main.c,$(SOURCES)))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)
