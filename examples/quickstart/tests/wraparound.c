#include <stdint.h>
#include <stdio.h>

int main(void) {
    uint8_t small = 250;
    for (int i = 0; i < 10; i++) small++;
    printf("%d\n", small);
}
