# Programs for the arm64 guest that have no C library, so that their instructions can be counted by
# reading them.
$(BUILD)/tests/emulated/%: tests/emulated/%.S tests/emulated/steps.inc $(BUILD)/settings
	@mkdir -p $(@D)
	$(CC) -I. -static -nostdlib -o $@ $<

$(BUILD)/tests/emulated/spin-on: tests/emulated/spin-on
	install -D $< $@
