/* Queues without profiling, used in ways that a twin could disturb. Takes a mode. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "agent_layouts.h"
#include "opencl_setup.h"

#define STEPS_IN_TURN 23
#define SPIN(name)                                                                                 \
    "kernel void " name "(global uint *a, uint steps)"                                             \
    "{ uint x = a[0]; while (steps--) x = x * x + 7; a[0] = x; }"

static cl_command_queue queue;
static cl_mem buffer;

static cl_kernel new_kernel(const char *name)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);

    REQUIRE(!clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    return kernel;
}

static void launch(cl_command_queue on, cl_kernel kernel, cl_uint argument, cl_event *event)
{
    const size_t one = 1;

    REQUIRE(!clSetKernelArg(kernel, 1, sizeof(argument), &argument));
    REQUIRE(!clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, NULL, 0, NULL, event));
}

/* An error, 0 for a time of 0, or 1 for any other time. */
static int answer_on_times(cl_event event)
{
    cl_ulong ns;

    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(ns), &ns, NULL)
               ?: ns > 0;
}

/* Two threads take turns on one queue, and any change of order changes the value. */
static sem_t batons[2];
static cl_uint expected;
static int usual_answer;
static bool is_over;

static void check_turn(cl_event event)
{
    cl_command_queue_properties properties;
    cl_command_queue its_queue;
    cl_uint value;

    REQUIRE(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(value), &value, 0, NULL, NULL));
    REQUIRE(value == expected);
    REQUIRE(!clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void *), &its_queue, NULL));
    REQUIRE(its_queue == queue && answer_on_times(event) == usual_answer);
    REQUIRE(
        !clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(properties), &properties, NULL));
    REQUIRE(properties == 0 && !clReleaseEvent(event));
}

static void *take_turns(void *own_baton)
{
    sem_t *next = own_baton == batons ? batons + 1 : batons;
    cl_kernel stir = new_kernel("stir");
    cl_event event;

    for (int turn = 0; sem_wait(own_baton) == 0 && !is_over; turn++) {
        REQUIRE(!clRetainCommandQueue(queue));
        for (cl_uint step = 0; step < STEPS_IN_TURN; step++) {
            launch(queue, stir, step, step == 1 ? &event : NULL);
            expected = expected * 31 + step;
        }
        REQUIRE(!clReleaseCommandQueue(queue));
        if (turn % 3 == 2)
            check_turn(event);
        else
            REQUIRE(!clReleaseEvent(event));
        is_over = turn % 3 == 2 && poll(&(struct pollfd){.events = POLLIN}, 1, 0);
        sem_post(next);
    }
    sem_post(next);
    return NULL;
}

static void keep_order(void)
{
    pthread_t other;
    cl_event event;

    launch(queue, new_kernel("stir"), 0, &event);
    REQUIRE(!clFinish(queue));
    usual_answer = answer_on_times(event);
    clReleaseEvent(event);
    puts("ready");
    fflush(stdout);
    sem_init(&batons[0], 0, 1);
    sem_init(&batons[1], 0, 0);
    pthread_create(&other, NULL, take_turns, &batons[1]);
    take_turns(&batons[0]);
    pthread_join(other, NULL);
    puts("all in order");
}

/* The same work on each kind of queue, with a known pause between. */
static void compare_queues(cl_uint steps)
{
    cl_command_queue profiling =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_kernel plain = new_kernel("plain"), profiled = new_kernel("profiled");
    cl_event event;

    await_go();
    for (int i = 0; i < 41; i++) {
        cl_ulong times[4];

        launch(queue, plain, steps, NULL);
        REQUIRE(!clFinish(queue));
        launch(profiling, profiled, steps, &event);
        REQUIRE(!clFinish(profiling));
        for (int moment = 0; moment < 4; moment++)
            REQUIRE(!clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + moment,
                                             sizeof(cl_ulong), &times[moment], NULL));
        printf("device %lu %lu\n", times[3] - times[2], times[2] - times[0]);
        clReleaseEvent(event);
        usleep(i == 20 ? 300000 : 0);
    }
}

static void launch_some(cl_command_queue on)
{
    cl_kernel plain = new_kernel("plain");

    await_go();
    for (int i = 0; i < 17; i++) {
        launch(on, plain, 1, NULL);
        REQUIRE(!clFinish(on));
    }
}

/* As a bug of the program's might. */
static void scribble(unsigned seed)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct agent_memory *memory = NULL;
    char line[512];

    while (fgets(line, sizeof(line), maps))
        if (strstr(line, "bpfprof-shared"))
            memory = (struct agent_memory *)strtoull(line, NULL, 16);
    fclose(maps);
    REQUIRE(memory);
    for (u32 i = 0; i < memory->lines_used * 2; i++) {
        memory->lines[rand_r(&seed) % memory->lines_used][rand_r(&seed) % AGENT_LINE_SIZE] =
            rand_r(&seed);
        ((u8 *)memory->events)[rand_r(&seed) % (100 * sizeof(struct event))] = rand_r(&seed);
    }
    _exit(0);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    set_up_opencl(SPIN("plain") SPIN(
        "profiled") "kernel void stir(global uint *a, uint step) { a[0] = a[0] * 31 + step; }");
    queue = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(expected), &expected, NULL);

    const unsigned number = strtoul(argv[2], NULL, 10);

    if (strcmp(argv[1], "order") == 0) {
        keep_order();
    } else if (strcmp(argv[1], "compare") == 0) {
        compare_queues(number);
    } else if (strcmp(argv[1], "unordered") == 0) {
        launch_some(
            clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL));
    } else {
        launch_some(queue);
        scribble(number);
    }
    return 0;
}
