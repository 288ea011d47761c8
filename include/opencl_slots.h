/* The order of the table through which an OpenCL loader calls a vendor, as cl_khr_icd fixes it. */
#pragma once

/* clang-format off */
#define FOR_EACH_OPENCL_SLOT(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) \
    X(CreateContextFromType) X(RetainContext) X(ReleaseContext) X(GetContextInfo) \
    X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo) \
    X(SetCommandQueueProperty) X(CreateBuffer) X(CreateImage2D) X(CreateImage3D) \
    X(RetainMemObject) X(ReleaseMemObject) X(GetSupportedImageFormats) X(GetMemObjectInfo) \
    X(GetImageInfo) X(CreateSampler) X(RetainSampler) X(ReleaseSampler) X(GetSamplerInfo) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(RetainProgram) X(ReleaseProgram) \
    X(BuildProgram) X(UnloadCompiler) X(GetProgramInfo) X(GetProgramBuildInfo) X(CreateKernel) \
    X(CreateKernelsInProgram) X(RetainKernel) X(ReleaseKernel) X(SetKernelArg) X(GetKernelInfo) \
    X(GetKernelWorkGroupInfo) X(WaitForEvents) X(GetEventInfo) X(RetainEvent) X(ReleaseEvent) \
    X(GetEventProfilingInfo) X(Flush) X(Finish) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) \
    X(EnqueueCopyBuffer) X(EnqueueReadImage) X(EnqueueWriteImage) X(EnqueueCopyImage) \
    X(EnqueueCopyImageToBuffer) X(EnqueueCopyBufferToImage) X(EnqueueMapBuffer) \
    X(EnqueueMapImage) X(EnqueueUnmapMemObject) X(EnqueueNDRangeKernel) X(EnqueueTask) \
    X(EnqueueNativeKernel) X(EnqueueMarker) X(EnqueueWaitForEvents) X(EnqueueBarrier) \
    X(GetExtensionFunctionAddress) X(CreateFromGLBuffer) X(CreateFromGLTexture2D) \
    X(CreateFromGLTexture3D) X(CreateFromGLRenderbuffer) X(GetGLObjectInfo) X(GetGLTextureInfo) \
    X(EnqueueAcquireGLObjects) X(EnqueueReleaseGLObjects) X(GetGLContextInfoKHR) \
    X(GetDeviceIDsFromD3D10KHR) X(CreateFromD3D10BufferKHR) X(CreateFromD3D10Texture2DKHR) \
    X(CreateFromD3D10Texture3DKHR) X(EnqueueAcquireD3D10ObjectsKHR) \
    X(EnqueueReleaseD3D10ObjectsKHR) X(SetEventCallback) X(CreateSubBuffer) \
    X(SetMemObjectDestructorCallback) X(CreateUserEvent) X(SetUserEventStatus) \
    X(EnqueueReadBufferRect) X(EnqueueWriteBufferRect) X(EnqueueCopyBufferRect) \
    X(CreateSubDevicesEXT) X(RetainDeviceEXT) X(ReleaseDeviceEXT) X(CreateEventFromGLsyncKHR) \
    X(CreateSubDevices) X(RetainDevice) X(ReleaseDevice) X(CreateImage) \
    X(CreateProgramWithBuiltInKernels) X(CompileProgram) X(LinkProgram) X(UnloadPlatformCompiler) \
    X(GetKernelArgInfo) X(EnqueueFillBuffer) X(EnqueueFillImage) X(EnqueueMigrateMemObjects) \
    X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) \
    X(GetExtensionFunctionAddressForPlatform) X(CreateFromGLTexture) X(GetDeviceIDsFromD3D11KHR) \
    X(CreateFromD3D11BufferKHR) X(CreateFromD3D11Texture2DKHR) X(CreateFromD3D11Texture3DKHR) \
    X(CreateFromDX9MediaSurfaceKHR) X(EnqueueAcquireD3D11ObjectsKHR) \
    X(EnqueueReleaseD3D11ObjectsKHR) X(GetDeviceIDsFromDX9MediaAdapterKHR) \
    X(EnqueueAcquireDX9MediaSurfacesKHR) X(EnqueueReleaseDX9MediaSurfacesKHR) \
    X(CreateFromEGLImageKHR) X(EnqueueAcquireEGLObjectsKHR) X(EnqueueReleaseEGLObjectsKHR) \
    X(CreateEventFromEGLSyncKHR) X(CreateCommandQueueWithProperties) X(CreatePipe) X(GetPipeInfo) \
    X(SVMAlloc) X(SVMFree) X(EnqueueSVMFree) X(EnqueueSVMMemcpy) X(EnqueueSVMMemFill) \
    X(EnqueueSVMMap) X(EnqueueSVMUnmap) X(CreateSamplerWithProperties) X(SetKernelArgSVMPointer) \
    X(SetKernelExecInfo) X(GetKernelSubGroupInfoKHR) X(CloneKernel) X(CreateProgramWithIL) \
    X(EnqueueSVMMigrateMem) X(GetDeviceAndHostTimer) X(GetHostTimer) X(GetKernelSubGroupInfo) \
    X(SetDefaultDeviceCommandQueue) X(SetProgramReleaseCallback) \
    X(SetProgramSpecializationConstant) X(CreateBufferWithProperties) \
    X(CreateImageWithProperties) X(SetContextDestructorCallback)
/* clang-format on */

#define AS_SLOT_NUMBER(name) SLOT_##name,
#define AS_SLOT_NAME(name) "cl" #name,

enum opencl_slot {
    FOR_EACH_OPENCL_SLOT(AS_SLOT_NUMBER) OPENCL_SLOTS
};
