/* The stand-in language: C with vector extensions. LANES comes from the manifest. */
typedef int i32s __attribute__((vector_size(LANES * 4)));
typedef float f32s __attribute__((vector_size(LANES * 4)));
typedef double f64s __attribute__((vector_size(LANES * 8)));

/* The features that the compiler reports. */
#define HAS_arithmetic
#define HAS_masks
#define HAS_conversion
#define HAS_reduction
#define HAS_traps
#define HAS_c_calls
#define HAS_gather

#ifdef __wasm__
__attribute__((import_name("print"))) void print(int value);
__attribute__((import_name("blame"))) void blame(const char *cause);
#define trap(cause) (blame(cause), __builtin_trap())
#else
int printf(const char *format, ...);
void exit(int status);
#define print(value) printf("%d\n", (int)(value))
#define trap(cause) (printf("trap: %s\n", cause), exit(70))
#endif

#define each(lane) for (int lane = 0; lane < LANES; lane++)

static inline i32s iota(void) {
    i32s lanes = {0};
    each(lane) lanes[lane] = lane;
    return lanes;
}

static inline int sum(i32s lanes) {
    int total = 0;
    each(lane) total += lanes[lane];
    return total;
}
