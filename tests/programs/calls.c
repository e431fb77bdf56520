// Makes the call that each record of standard input describes, and writes its result.
#include <stdio.h>

enum { SLOT = 64, MAX_ARGUMENTS = 3 };

extern void (*const calls[])(const void *arguments, void *result);

int main(void) {
    // The first slot begins with the number of the function, low byte first.
    _Alignas(SLOT) unsigned char record[1 + MAX_ARGUMENTS][SLOT], result[SLOT] = {0};
    while (fread(record, sizeof record, 1, stdin)) {
        calls[record[0][0] | record[0][1] << 8](record[1], result);
        fwrite(result, sizeof result, 1, stdout);
    }
}
