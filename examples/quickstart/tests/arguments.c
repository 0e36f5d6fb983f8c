#include <stdio.h>

int main(int count, char **words) {
    for (int i = 1; i < count; i++) printf("<%s>\n", words[i]);
}
