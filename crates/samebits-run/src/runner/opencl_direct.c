/* Starts each OpenCL kernel as a user's host code would. */
static const char *const sb_names[] = {SB_NAMES};

static void prepare(void) {}

static uint64_t sb_call(const struct request *request) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, sb_names[request->function], &status);
    check(status, "find the kernel");
    cl_mem *buffers = sb_allocate(request->object_count * sizeof(cl_mem));
    for (uint64_t i = 0; i < request->object_count; i++) {
        const struct object *object = &request->objects[i];
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, object->size ? object->size : 1, object->bytes, &status);
        check(status, "make a buffer");
    }
    for (uint64_t i = 0; i < request->argument_count; i++) {
        const struct argument *argument = &request->arguments[i];
        const struct object *object = &request->objects[argument->object];
        if (argument->is_value)
            check(clSetKernelArg(kernel, (cl_uint)i, object->size, object->bytes), "pass a value");
        else
            check(clSetKernelArg(kernel, (cl_uint)i, sizeof(cl_mem), &buffers[argument->object]), "pass a buffer");
    }
    run(kernel, request->function);
    for (uint64_t i = 0; i < request->object_count; i++) {
        const struct object *object = &request->objects[i];
        if (object->size)
            check(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, object->size, object->bytes, 0, NULL, NULL), "read a buffer");
    }
    check(clFinish(queue), "finish");
    for (uint64_t i = 0; i < request->object_count; i++) clReleaseMemObject(buffers[i]);
    free(buffers);
    clReleaseKernel(kernel);
    return 0;
}
