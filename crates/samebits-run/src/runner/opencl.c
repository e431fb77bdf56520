/* The part of the driver that builds an OpenCL program. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>
#include <unistd.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_device_type device_type;

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL cannot %s (error %d)\n", what, (int)status);
    exit(1);
}

static void prepare(void);

static uint64_t sb_start(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    alarm(SB_BUILD_SECONDS);
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform; install `pocl-opencl-icd`");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    check(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof device_type, &device_type, NULL), "ask about the device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");

    FILE *file = fopen(SB_SOURCE_PATH, "rb");
    if (!file || fseek(file, 0, SEEK_END)) check(CL_INVALID_VALUE, "read the source file");
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *source = sb_allocate(size);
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
    prepare();
    alarm(0);
    return 1;
}

/* Several work items share the call of a mapped function. A GPU needs many to be quick. */
static void run(cl_kernel kernel, uint64_t function) {
    static const size_t work_items[] = {SB_WORK_ITEMS};
    size_t all = function == UINT64_MAX ? 1 : work_items[function], group = 1;
    if (all > 1 && device_type & CL_DEVICE_TYPE_GPU) group = 64, all *= 128 * group;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &all, &group, 0, NULL, NULL), "run the kernel");
}
