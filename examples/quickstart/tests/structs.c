#include <stdio.h>

struct point { int x, y; };

static struct point flip(struct point p) { return (struct point){ p.y, p.x }; }

int main(void) {
    struct point p = flip((struct point){ .x = 1, .y = 2 });
    printf("%d %d\n", p.x, p.y);
}
