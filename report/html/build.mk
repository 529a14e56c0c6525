# The assembler embeds these with .incbin, which the compiler's dependency files don't list.
$(call objects,report/html/html.c): $(wildcard report/html/*.html report/html/*.css report/html/js/*.js)
