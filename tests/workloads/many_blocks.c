/* many_blocks COUNT: allocates so many small blocks, walks through them, and frees them. */
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *next;
    long value;
};

int main(int argc, char **argv) {
    long count = argc > 1 ? atol(argv[1]) : 0, sum = 0;
    struct node *first = NULL;
    for (long i = 0; i < count; i++) {
        struct node *node = malloc(sizeof *node);
        if (!node) abort();
        *node = (struct node){first, i};
        first = node;
    }
    for (struct node *next; first; first = next) {
        next = first->next;
        sum += first->value;
        free(first);
    }
    printf("%ld\n", sum);
    return 0;
}
