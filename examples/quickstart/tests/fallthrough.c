#include <stdio.h>

int main(void) {
    switch (2) {
    case 1: puts("one");
    case 2: puts("two");
    default: puts("more");
    }
}
