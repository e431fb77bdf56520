/* Calls each OpenCL kernel through `sb_bundle`. Its one buffer has the place of each argument, and
   then the objects. */
static cl_kernel kernel;

static uint64_t aligned(uint64_t size) { return (size + 127) / 128 * 128; }

/* A driver may put off compiling until the first start, and a crash there is the fault of the whole
   program, not of the function that is called first. So this calls none. */
static void prepare(void) {
    cl_int status;
    kernel = clCreateKernel(program, "sb_bundle", &status);
    check(status, "find the kernel");
    sb_call(&(struct request){.function = UINT64_MAX});
}

static uint64_t sb_call(const struct request *request) {
    cl_int status;
    uint64_t *starts = sb_allocate(request->object_count * sizeof(uint64_t));
    uint64_t size = aligned(request->argument_count * sizeof(uint64_t) + 1);
    for (uint64_t i = 0; i < request->object_count; i++) {
        starts[i] = size;
        size += aligned(request->objects[i].size);
    }
    unsigned char *arena = sb_allocate(size);
    for (uint64_t i = 0; i < request->argument_count; i++)
        ((uint64_t *)arena)[i] = starts[request->arguments[i].object] + request->arguments[i].offset;
    for (uint64_t i = 0; i < request->object_count; i++)
        memcpy(arena + starts[i], request->objects[i].bytes, request->objects[i].size);

    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, arena, &status);
    check(status, "make a buffer");
    check(clSetKernelArg(kernel, 0, sizeof request->function, &request->function), "pass a value");
    check(clSetKernelArg(kernel, 1, sizeof buffer, &buffer), "pass a buffer");
    run(kernel, request->function);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, arena, 0, NULL, NULL), "read a buffer");
    clReleaseMemObject(buffer);

    for (uint64_t i = 0; i < request->object_count; i++)
        memcpy(request->objects[i].bytes, arena + starts[i], request->objects[i].size);
    free(arena);
    free(starts);
    return 0;
}
