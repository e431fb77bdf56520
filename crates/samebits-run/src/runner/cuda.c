/* The part of the driver that launches CUDA kernels. `sb_kernels` has the address of each. */
#include <cuda_runtime_api.h>

static void sb_require(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    exit(2);
}

static uint64_t sb_start(void) {
    sb_require(cudaSetDevice(0));
    return 1;
}

static uint64_t sb_call(const struct request *request) {
    void **copies = (void **)sb_allocate(request->object_count * sizeof(void *));
    void **pointers = (void **)sb_allocate(request->argument_count * sizeof(void *));
    void **arguments = (void **)sb_allocate(request->argument_count * sizeof(void *));
    for (uint64_t i = 0; i < request->object_count; i++) {
        const struct object *object = &request->objects[i];
        sb_require(cudaMalloc(&copies[i], object->size + 1));
        sb_require(cudaMemcpy(copies[i], object->bytes, object->size, cudaMemcpyHostToDevice));
    }
    for (uint64_t i = 0; i < request->argument_count; i++) {
        const struct argument *argument = &request->arguments[i];
        pointers[i] = (void *)((uintptr_t)copies[argument->object] + argument->offset);
        arguments[i] = argument->is_value ? (void *)request->objects[argument->object].bytes : (void *)&pointers[i];
    }
    const dim3 blocks = {257, 1, 1}, threads = {64, 1, 1};
    sb_require(cudaLaunchKernel(sb_kernels[request->function], blocks, threads, arguments, 0, 0));
    for (uint64_t i = 0; i < request->object_count; i++) {
        const struct object *object = &request->objects[i];
        sb_require(cudaMemcpy(object->bytes, copies[i], object->size, cudaMemcpyDeviceToHost));
        sb_require(cudaFree(copies[i]));
    }
    free(copies);
    free(pointers);
    free(arguments);
    return 0;
}
