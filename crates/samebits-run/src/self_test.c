/* Makes the stored calls, from each mode that a caller may be in. */
#include <string.h>

static void *sb_allocate(uint64_t size) {
    void *memory = malloc(size ? (size_t)size : 1);
    if (!memory) exit(2);
    return memory;
}

/* Where a byte of the stored, little-endian lanes lies on this machine. */
static size_t sb_place(const struct sb_stored *object, size_t byte) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one || !object->lane_size ? byte : byte ^ (object->lane_size - 1);
}

static void sb_print(const char *label, const unsigned char *bytes, size_t size, size_t lane_size) {
    printf("  %s", label);
    for (size_t i = 0; i < size && i < 64; i++)
        printf("%s%02x", i == 0 ? " 0x" : i % lane_size || lane_size == 1 ? "" : ",0x", bytes[i ^ (lane_size - 1)]);
    puts(size > 64 ? "..." : "");
}

/* Says whether the call gives the stored bits. */
static int sb_passes(const struct sb_case *test, uint64_t caller_mode) {
    const struct sb_stored *stored = &sb_objects[test->first_object];
    struct object objects[SB_MOST_OBJECTS];
    void *blocks[SB_MOST_OBJECTS];
    for (size_t i = 0; i < test->object_count; i++) {
        blocks[i] = sb_allocate(stored[i].size + 128);
        objects[i].bytes = (unsigned char *)blocks[i] + (128 - (uintptr_t)blocks[i] % 128);
        objects[i].size = stored[i].size;
        for (size_t at = 0; at < stored[i].size; at++)
            objects[i].bytes[sb_place(&stored[i], at)] = sb_bytes[stored[i].before + at];
    }
    const struct request request = {
        test->function, caller_mode, test->object_count, test->argument_count, objects, &sb_arguments[test->first_argument],
    };
    const char *const name = sb_function_names[test->function];
    int passes = !(sb_call(&request) & SB_CHANGED_MODE);
    if (!passes) printf("%s changes its caller's float mode\n", name);
    for (size_t i = 0; i < test->object_count && passes; i++) {
        const size_t lane_size = stored[i].lane_size;
        const unsigned char *const wanted = &sb_bytes[stored[i].after];
        for (size_t at = 0; lane_size && at < stored[i].size && passes; at += lane_size) {
            unsigned char got[8];
            for (size_t byte = 0; byte < lane_size; byte++) got[byte] = objects[i].bytes[sb_place(&stored[i], at + byte)];
            passes = !memcmp(got, wanted + at, lane_size);
            if (passes) continue;
            printf("%s differs at byte %lu of its object %lu, from a caller in mode %u\n", name, (unsigned long)at,
                   (unsigned long)i, (unsigned)caller_mode);
            for (size_t j = 0; j < test->object_count; j++)
                if (stored[j].lane_size) sb_print("before:", &sb_bytes[stored[j].before], stored[j].size, stored[j].lane_size);
            sb_print("wanted:", wanted + at, lane_size, lane_size);
            sb_print("got:   ", got, lane_size, lane_size);
        }
    }
    for (size_t i = 0; i < test->object_count; i++) free(blocks[i]);
    return passes;
}

int main(int argc, char **argv) {
    if (argc > 1) sb_source_path = argv[1];
    const uint64_t vscale = sb_start();
    unsigned long calls = 0;
    for (size_t i = 0; i < sizeof sb_cases / sizeof *sb_cases; i++) {
        const struct sb_case *test = &sb_cases[i];
        if (test->vscale && test->vscale != vscale) continue;
        for (uint64_t mode = 0; mode < 16; mode++) {
            if (!(test->caller_modes >> mode & 1) || !SB_CAN_ENTER(mode)) continue;
            if (!sb_passes(test, mode)) return 1;
            calls++;
        }
    }
    printf("%lu calls give the interpreter's bits\n", calls);
    return calls ? 0 : 2;
}
