ifdef TRANSLATOR
test-programs: $(BUILD)/list-translation

$(BUILD)/list-translation: $(call objects,tests/tools/list_translation.c $(filter-out %/main.c,$(SOURCES)))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)
endif
