/* Answers calls on standard input and output. Every number is eight bytes, least significant first.

   It starts by sending its vscale. A request is the function, the caller's mode, a time limit, how
   many more requests come before an answer is read, the objects (each a size and its bytes), and
   the arguments (each an object, an offset, and whether it is passed by value). The answer is the
   exceptions raised and the final bytes of each object. */
#include <unistd.h>

static uint64_t receive(void) {
    uint64_t number = 0;
    for (int i = 0; i < 8; i++) {
        int byte = getchar();
        if (byte == EOF) exit(0);
        number |= (uint64_t)byte << 8 * i;
    }
    return number;
}

static void answer(uint64_t number) {
    for (int i = 0; i < 8; i++) putchar(number >> 8 * i & 0xff);
}

/* Exactly `size` bytes, so that a sanitizer sees any access past them. */
static void *sb_allocate(uint64_t size) {
    void *memory;
    if (posix_memalign(&memory, 128, size ? size : 1)) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

int main(void) {
    answer(sb_start());
    for (uint64_t later = 0;;) {
        if (!later) fflush(stdout);
        struct request request;
        request.function = receive();
        request.caller_mode = receive();
        uint64_t seconds = receive();
        later = receive();
        request.object_count = receive();
        request.objects = sb_allocate(request.object_count * sizeof(struct object));
        for (uint64_t i = 0; i < request.object_count; i++) {
            struct object *object = &request.objects[i];
            object->size = receive();
            object->bytes = sb_allocate(object->size);
            if (fread(object->bytes, 1, object->size, stdin) != object->size) return 1;
        }
        request.argument_count = receive();
        request.arguments = sb_allocate(request.argument_count * sizeof(struct argument));
        for (uint64_t i = 0; i < request.argument_count; i++) {
            request.arguments[i].object = receive();
            request.arguments[i].offset = receive();
            request.arguments[i].is_value = receive();
        }
        alarm((unsigned)seconds);
        uint64_t raised = sb_call(&request);
        alarm(0);
        answer(raised);
        for (uint64_t i = 0; i < request.object_count; i++) {
            fwrite(request.objects[i].bytes, 1, request.objects[i].size, stdout);
            free(request.objects[i].bytes);
        }
        free(request.objects);
        free(request.arguments);
    }
}
