// A service for `make demo` to attach to. Each request prepares an image with TBB, then blurs and
// thresholds it with OpenCL.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <tbb/parallel_for.h>
#include <thread>
#include <vector>

namespace
{
constexpr size_t side = 512, pixels = side * side, image_bytes = pixels * sizeof(float);
constexpr int blur_passes = 3;

const char *source = R"(
kernel void blur(global const float *in, global float *out)
{
    size_t i = get_global_id(0), last = get_global_size(0) - 1;
    out[i] = (in[i ? i - 1 : 0] + in[i] + in[min(i + 1, last)]) / 3;
}

kernel void threshold(global const float *in, global float *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] > 0.5f;
}
)";

void check(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    std::fprintf(stderr, "demo-service: can't %s: OpenCL error %d\n", what, status);
    std::exit(1);
}

class Handler
{
    cl_command_queue queue;
    cl_kernel blur, threshold;
    cl_mem input, output;
    std::vector<float> image = std::vector<float>(pixels);

  public:
    Handler(cl_context context, cl_device_id device, cl_program program)
        : queue(clCreateCommandQueue(context, device, 0, nullptr)),
          blur(clCreateKernel(program, "blur", nullptr)),
          threshold(clCreateKernel(program, "threshold", nullptr)),
          input(clCreateBuffer(context, 0, image_bytes, nullptr, nullptr)),
          output(clCreateBuffer(context, 0, image_bytes, nullptr, nullptr))
    {
    }

    void apply(cl_kernel kernel)
    {
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &input);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &output);
        check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &pixels, nullptr, 0, nullptr,
                                     nullptr),
              "launch a kernel");
        std::swap(input, output);
    }

    void handle_request()
    {
        tbb::parallel_for(size_t{0}, pixels,
                          [this](size_t i) { image[i] = std::sin(static_cast<float>(i)); });
        check(clEnqueueWriteBuffer(queue, input, CL_TRUE, 0, image_bytes, image.data(), 0, nullptr,
                                   nullptr),
              "write the image");
        for (int pass = 0; pass < blur_passes; pass++)
            apply(blur);
        apply(threshold);
        check(clFinish(queue), "finish");
        check(clEnqueueReadBuffer(queue, input, CL_TRUE, 0, image_bytes, image.data(), 0, nullptr,
                                  nullptr),
              "read the image");
    }

    [[noreturn]] void serve()
    {
        for (;;) {
            handle_request();
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        }
    }
};
} // namespace

int main()
{
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;

    check(clGetPlatformIDs(1, &platform, nullptr), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "find a device");

    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);

    check(clBuildProgram(program, 1, &device, nullptr, nullptr, nullptr), "build the kernels");

    Handler first(context, device, program), second(context, device, program);

    first.handle_request();
    std::thread helper([&second] {
        pthread_setname_np(pthread_self(), "handler");
        second.serve();
    });
    std::puts("ready");
    std::fflush(stdout);
    first.serve();
}
