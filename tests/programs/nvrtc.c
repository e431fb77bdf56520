/* Prints the PTX that NVRTC makes of a file, with its default options. */
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    static char text[1 << 27];
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 2;
    nvrtcProgram program;
    size_t size;
    if (nvrtcCreateProgram(&program, text, arguments[1], 0, NULL, NULL)) return 2;
    const int failed = nvrtcCompileProgram(program, 0, NULL) != NVRTC_SUCCESS;
    (failed ? nvrtcGetProgramLogSize : nvrtcGetPTXSize)(program, &size);
    char *output = malloc(size);
    (failed ? nvrtcGetProgramLog : nvrtcGetPTX)(program, output);
    fputs(output, failed ? stderr : stdout);
    return failed;
}
