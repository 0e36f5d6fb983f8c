#include <stdio.h>

int main(void) {
    int total = 0;
    for (int n; scanf("%d", &n) == 1;) total += n;
    printf("%d\n", total);
}
