/* Contexts on two devices, made before the attach and after. Each is known by its kernel's name. */
#include <pthread.h>

#include "opencl_setup.h"

#define BYTES 4096

struct world {
    const char *name;
    cl_context context;
    cl_program program;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem argument, buffer, image;
    int rounds;
};

static struct world new_world(const char *name, cl_device_id on, int rounds)
{
    const cl_image_format format = {CL_RGBA, CL_HALF_FLOAT};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
    struct world world = {name, clCreateContext(NULL, 1, &on, NULL, NULL, NULL), .rounds = rounds};
    char *source;

    REQUIRE(asprintf(&source,
                     "kernel void %s(global uint *a, int n) { uint x = *a; while (n--) x = x * x + "
                     "7; *a = x; }",
                     name) > 0);
    world.program = clCreateProgramWithSource(world.context, 1, (const char **)&source, NULL, NULL);
    REQUIRE(!clBuildProgram(world.program, 0, NULL, NULL, NULL, NULL));
    world.queue = clCreateCommandQueueWithProperties(world.context, on, NULL, NULL);
    world.kernel = clCreateKernel(world.program, name, NULL);
    world.argument = clCreateBuffer(world.context, 0, BYTES, NULL, NULL);
    world.buffer = clCreateBuffer(world.context, 0, BYTES, NULL, NULL);
    world.image = clCreateImage(world.context, 0, &format, &shape, NULL, NULL);
    return world;
}

static void launch(const struct world *world, int steps, size_t width)
{
    const size_t global[] = {width, 3}, local[] = {1, 3};

    clSetKernelArg(world->kernel, 0, sizeof(cl_mem), &world->argument);
    clSetKernelArg(world->kernel, 1, sizeof(steps), &steps);
    REQUIRE(!clEnqueueNDRangeKernel(world->queue, world->kernel, 2, NULL, global, local, 0, NULL,
                                    NULL));
    printf("work %s launch 0\n", world->name);
}

static void note(const struct world *world, const char *kind, size_t bytes, cl_int status)
{
    REQUIRE(status == CL_SUCCESS);
    printf("work %s %s %zu\n", world->name, kind, bytes);
}

static void *use_world(void *of_thread)
{
    const struct world *world = of_thread;
    const size_t origin[3] = {0}, region[3] = {5, 3, 1}, image_bytes = 5 * 3 * 8;
    cl_command_queue queue = world->queue;
    char host[BYTES] = {0}, *shared = clSVMAlloc(world->context, 0, BYTES, 0);

    for (int i = 0; i < world->rounds; i++) {
        launch(world, 1, 2);
        note(world, "write", image_bytes,
             clEnqueueWriteImage(queue, world->image, CL_FALSE, origin, region, 0, 0, host, 0, NULL,
                                 NULL));
        note(world, "copy", image_bytes,
             clEnqueueCopyImageToBuffer(queue, world->image, world->buffer, origin, region, 0, 0,
                                        NULL, NULL));
        note(world, "write", 101,
             clEnqueueSVMMemcpy(queue, CL_FALSE, shared + 7, host, 101, 0, NULL, NULL));
        note(world, "fill", 64, clEnqueueSVMMemFill(queue, shared, host, 1, 64, 0, NULL, NULL));
        note(world, "read", 15,
             clEnqueueReadBufferRect(queue, world->buffer, CL_TRUE, origin, origin, region, 0, 0, 0,
                                     0, host, 0, NULL, NULL));
    }
    /* One long launch among short ones of another shape, none with an event. */
    for (int i = 0; i < 5; i++)
        launch(world, i == 2 ? 30000000 : 1, i == 2 ? 7 : 2);
    printf("longest %s %d %p\n", world->name, gettid(), (void *)queue);
    clFinish(queue);
    clSVMFree(world->context, shared);
    return NULL;
}

static void free_world(const struct world *world)
{
    clReleaseMemObject(world->argument);
    clReleaseMemObject(world->buffer);
    clReleaseMemObject(world->image);
    clReleaseKernel(world->kernel);
    clReleaseProgram(world->program);
    clReleaseCommandQueue(world->queue);
    clReleaseContext(world->context);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_uint count;
    pthread_t threads[2];

    REQUIRE(!clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count) && count == 2);

    struct world early[] = {new_world("early_a", devices[0], 13),
                            new_world("early_b", devices[1], 17)};

    await_go();
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, use_world, &early[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    free_world(&early[0]);
    for (int i = 0; i < 2; i++) {
        struct world late = new_world(i ? "late_b" : "late_a", devices[i], 3 + 2 * i);

        use_world(&late);
        free_world(&late);
    }
    return 0;
}
