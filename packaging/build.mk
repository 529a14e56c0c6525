# The man page, the completions, and `make install`.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
BASH_COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(PREFIX)/share/zsh/site-functions

all: $(BUILD)/papitree.1 $(BUILD)/completion.bash $(BUILD)/completion.zsh

$(BUILD)/papitree.1: packaging/man.awk docs/options.md $(BUILD)/settings
	awk -v version=$(VERSION) -f packaging/man.awk docs/options.md >$@

# One option on a line, for whatever is not written in C.
$(BUILD)/options.txt: tracer/cli/options.def $(BUILD)/settings
	$(CC) -E -P -xc -D'GROUP(title)=title' \
		-D'OPTION(name,letter,argument,kind,field,text)=name @@ letter @@ argument @@ kind @@ text' \
		-o $@ $<

$(BUILD)/completion.%: packaging/completion.awk $(BUILD)/options.txt packaging/completion.%
	awk -f $^ >$@

# papitree looks for its helpers in ../libexec/papitree, so those two folders can't move apart.
helper_folder = $(DESTDIR)$(PREFIX)/libexec/papitree
pc_file = $(DESTDIR)$(LIBDIR)/pkgconfig/papitree.pc

# Calls a function with each file's mode, source and destination.
define each_installed_file
$(call $(1),755,$(BUILD)/papitree,$(PREFIX)/bin/papitree)
$(call $(1),644,$(BUILD)/$(LIBRARY_SONAME),$(LIBDIR)/$(LIBRARY_SONAME))
$(call $(1),644,$(BUILD)/libpapitree.a,$(LIBDIR)/libpapitree.a)
$(call $(1),644,include/papitree.h,$(PREFIX)/include/papitree.h)
$(call $(1),644,include/papitree_region.h,$(PREFIX)/include/papitree_region.h)
$(call $(1),644,packaging/papitree.pc,$(LIBDIR)/pkgconfig/papitree.pc)
$(call $(1),644,$(BUILD)/papitree.1,$(PREFIX)/share/man/man1/papitree.1)
$(call $(1),644,$(BUILD)/completion.bash,$(BASH_COMPLETION_DIR)/papitree)
$(call $(1),644,$(BUILD)/completion.zsh,$(ZSH_COMPLETION_DIR)/_papitree)
endef
install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = rm -f "$(DESTDIR)$(3)"

.PHONY: install uninstall
install: all
	@case "$(PREFIX)" in /*) ;; *) echo "PREFIX must start with /, not be $(PREFIX)" >&2; exit 1; esac
	$(call each_installed_file,install_file)
	sed -i -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBS@|$(LIBRARY_LIBS)|' "$(pc_file)"
	ln -sf $(LIBRARY_SONAME) "$(DESTDIR)$(LIBDIR)/libpapitree.so"
	rm -rf "$(helper_folder)"
	[ ! -d $(BUILD)/libexec/papitree ] || install -D -t "$(helper_folder)" $(BUILD)/libexec/papitree/*
	[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || [ "$(PREFIX)" != /usr/local ] || /sbin/ldconfig

uninstall:
	$(call each_installed_file,remove_file)
	rm -rf "$(DESTDIR)$(LIBDIR)/libpapitree.so" "$(helper_folder)"
