#include <stdio.h>

int main(void) {
    fputs("giving up\n", stderr);
    return 3;
}
