ifdef TRANSLATOR
SOURCES += $(wildcard $(TRANSLATOR)/join/*.c)
endif
