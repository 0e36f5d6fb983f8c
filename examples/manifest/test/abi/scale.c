void scale(int *values, int factor);

int main(void) {
    int values[16];
    for (int i = 0; i < 16; i++) values[i] = i;
    scale(values, 3);
    return values[1] != 3 || values[15] != 45;
}
