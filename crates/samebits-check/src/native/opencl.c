/* The part of the driver that runs OpenCL kernels. `sb_names` has their names, and `sb_work_items`
   says how many work items share each call. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL cannot %s (error %d)\n", what, (int)status);
    exit(1);
}

static uint64_t sb_start(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    alarm(SB_BUILD_SECONDS);
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform; install `pocl-opencl-icd`");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");

    FILE *file = fopen("kernels.cl", "rb");
    if (!file || fseek(file, 0, SEEK_END)) exit(1);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *source = allocate(size);
    if (fread(source, 1, size, file) != size) exit(1);
    program = clCreateProgramWithSource(context, 1, (const char **)&source, &size, &status);
    check(status, "read the program");
    status = clBuildProgram(program, 1, &device, SB_BUILD_OPTIONS, NULL, NULL);
    if (status != CL_SUCCESS) {
        static char log[1 << 20];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
        fputs(log, stderr);
    }
    check(status, "build the program");
    alarm(0);
    return 1;
}

static uint64_t sb_call(const struct request *request) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, sb_names[request->function], &status);
    check(status, "find the kernel");
    cl_mem *buffers = allocate(request->object_count * sizeof(cl_mem));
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
    size_t one = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &sb_work_items, &one, 0, NULL, NULL), "run the kernel");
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
