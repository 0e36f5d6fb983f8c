#!/bin/sh
# harness.sh EXPRESSION A B: a program that prints the bits of each lane of the expression.
cat <<END
int main(void) {
    volatile float first = $2, second = $3;
    f32s a = {0}, b = {0};
    each(lane) a[lane] = first + lane, b[lane] = second - lane;
    i32s bits = (i32s)($1);
    each(lane) print(bits[lane]);
    return 0;
}
END
