/* One call, and the two functions with which a part of the driver makes it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct object { unsigned char *bytes; uint64_t size; };
struct argument { uint64_t object, offset, is_value; };
struct request {
    /* In the caller's mode, bit 0 flushes outputs, bit 1 flushes inputs, and the next two are the rounding. */
    uint64_t function, caller_mode, object_count, argument_count;
    struct object *objects;
    struct argument *arguments;
};

/* It stands beside the exceptions if the function did not leave the mode as it found it. */
enum { SB_CHANGED_MODE = 0x100 };

/* Gives the machine's vscale. */
static uint64_t sb_start(void);
/* Gives the exceptions raised. */
static uint64_t sb_call(const struct request *request);
static void *sb_allocate(uint64_t size);
