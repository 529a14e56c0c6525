/* matrix_order: sums a matrix of 1,024 by 1,024 ints, by rows or, if its input starts with "c", by
 * columns. By rows one access in 16 starts a new cache line; by columns every one does. */
#include <stdio.h>

enum { SIDE = 1024 };

static volatile int matrix[SIDE][SIDE];

int main(void) {
    int by_columns = getchar() == 'c', sum = 0;
    int across = by_columns ? SIDE : 1, down = by_columns ? 1 : SIDE;
    volatile int *cells = (volatile int *)matrix;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) sum += cells[i * down + j * across];
    printf("%d\n", sum);
    return 0;
}
