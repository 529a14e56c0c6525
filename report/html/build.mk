# The assembler embeds these, which the compiler's own list of dependencies doesn't know.
$(call objects,report/html/html.c): $(wildcard report/html/*.html report/html/*.css report/html/*.js)
