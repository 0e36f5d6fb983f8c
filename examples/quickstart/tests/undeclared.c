/* The compiler must reject this. */

int main(void) {
    return missing;
}
